// SPDX-License-Identifier: GPL-2.0
/*
 * The probes on contention_begin and contention_end.
 *
 * Everything here runs in any context, NMI included, under any lock. It takes no lock,
 * allocates nothing and wakes nobody. The end runs with the contended lock held, so
 * the begin does the work: it finds the row, and the end reads the clock and adds.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/sched/signal.h>
#include <linux/ktime.h>
#include <linux/tracepoint.h>

#include "compat.h"

#include <trace/events/lock.h>

#include "drain.h"
#include "owner.h"
#include "probes.h"
#include "sampler.h"
#include "stalls.h"
#include "task.h"
#include "unwind.h"
#include "waits.h"

static const u8 types[64] = {
	[0]				= LOCKMOD_TYPE_SEMAPHORE,
	[LCB_F_SPIN]			= LOCKMOD_TYPE_SPINLOCK,
	[LCB_F_SPIN | LCB_F_READ]	= LOCKMOD_TYPE_RWLOCK_READ,
	[LCB_F_SPIN | LCB_F_WRITE]	= LOCKMOD_TYPE_RWLOCK_WRITE,
	[LCB_F_PERCPU | LCB_F_READ]	= LOCKMOD_TYPE_PERCPU_READ,
	[LCB_F_PERCPU | LCB_F_WRITE]	= LOCKMOD_TYPE_PERCPU_WRITE,
	[LCB_F_MUTEX]			= LOCKMOD_TYPE_MUTEX,
	[LCB_F_MUTEX | LCB_F_SPIN]	= LOCKMOD_TYPE_MUTEX,
	[LCB_F_READ]			= LOCKMOD_TYPE_RWSEM_READ,
	[LCB_F_WRITE]			= LOCKMOD_TYPE_RWSEM_WRITE,
	[LCB_F_RT]			= LOCKMOD_TYPE_RT_MUTEX,
	[LCB_F_RT | LCB_F_READ]		= LOCKMOD_TYPE_RT_READ,
	[LCB_F_RT | LCB_F_WRITE]	= LOCKMOD_TYPE_RT_WRITE,
};

static __always_inline unsigned int type_of(unsigned int flags)
{
	return likely(flags < ARRAY_SIZE(types)) ? types[flags] : LOCKMOD_TYPE_UNKNOWN;
}

/* The fast clock can step back a little. */
static __always_inline u64 elapsed(u64 from, u64 to)
{
	return (s64)(to - from) > 0 ? to - from : 0;
}

static __always_inline unsigned int class_of(unsigned int type, unsigned long lock)
{
	if (lock == (unsigned long)rcu_access_pointer(current->sighand) +
		    offsetof(struct sighand_struct, siglock))
		return LOCKMOD_CLASS_SIGLOCK;
	if (type > LOCKMOD_TYPE_MUTEX && lm_lock_is_mmap_lock(type, lock, current))
		return LOCKMOD_CLASS_MMAP_LOCK;
	return LOCKMOD_CLASS_NONE;
}

/* Finds room for a wait of current: in this CPU's table, or else folded in the shared one. */
static noinline void place(struct lm_wait *wait, struct lm_buffer *buffer, unsigned long generation,
			   bool nested)
{
	struct lm_table *shared = lm_shared_table(generation), *own = &buffer->table;
	struct lm_thread thread;
	struct lm_key key = {
		.lock = wait->lock,
		.traits = wait->traits,
		.stack = &wait->stack,
		.thread = &thread,
		.holder = wait->traits.reason == LOCKMOD_REASON_TASK ? &wait->holder : NULL,
		.task = current,
	};

	lm_waiter_describe(&thread, current);
	wait->rows[0] = nested ? NULL : lm_table_get_own(own, &key);
	if (wait->rows[0]) {
		wait->ticket = buffer->ticket;
		wait->folded = false;
		if (lm_table_used(own) > own->size / 2)
			lm_drain_hurry();
		return;
	}
	lm_table_get_folded(shared, &key, wait->rows);
	wait->ticket = 0;
	wait->folded = true;
	wait->fold_generation = generation;
	if (!nested)
		lm_drain_hurry();
}

/* For a wait that is folded, has migrated or has outlasted a flip. */
static noinline void book_slowly(struct lm_wait *wait, struct lm_buffer *buffer,
				 unsigned long generation, bool nested, u64 time, bool aborted)
{
	unsigned int i;

	if (!wait->folded || wait->fold_generation != generation)
		place(wait, buffer, generation, nested);
	if (!wait->folded) {
		lm_row_book(&buffer->table, wait->rows[0], time, wait->spin, aborted);
		return;
	}
	for (i = 0; i < LM_NR_PROJECTIONS; i++)
		lm_row_book_shared(lm_shared_table(generation), wait->rows[i], time, wait->spin,
				   aborted);
}

static __always_inline void begin_wait(struct lm_section *s, struct lm_wait *wait, u64 holder)
{
	long unwinds = local_inc_return(&s->buffer->counters[LOCKMOD_COUNTER_UNWINDS]);
	struct lm_row *row;

	if (unlikely(!lm_unwind(s, &wait->stack, unwinds))) {
		lm_count(s->buffer, LOCKMOD_COUNTER_SLOW_UNWINDS);
		if (!wait->stack.rec.digest)
			lm_count(s->buffer, LOCKMOD_COUNTER_NO_STACK);
	}

	row = lm_table_find(&s->buffer->table, LOCKMOD_ROW_FULL,
			    lm_row_digest(LOCKMOD_ROW_FULL, wait->traits, wait->lock,
					  wait->stack.rec.digest, lm_waiter_digest(current), holder,
					  0));
	if (likely(row && row->histogram && !lm_section_nested(s))) {
		wait->rows[0] = row;
		wait->ticket = s->buffer->ticket;
		wait->folded = false;
	} else {
		place(wait, s->buffer, s->generation, lm_section_nested(s));
	}

	wait->task = current;
	wait->start = ktime_get_mono_fast_ns();
	lm_wait_open(wait);
}

static noinline void change_phase(struct lm_wait *wait, bool spinning)
{
	u64 now = ktime_get_mono_fast_ns();

	if (wait->spinning)
		wait->spin += elapsed(wait->start + wait->spin_start, now);
	wait->spinning = spinning;
	wait->spin_start = elapsed(wait->start, now);
}

static noinline u64 find_holder(struct lm_wait *wait)
{
	struct task_struct *owner;

	wait->traits.reason = lm_owner_blocking(current, wait->traits.type, wait->lock, &owner);
	lm_sampler_watch(wait->slot);
	if (!owner)
		return 0;
	lm_holder_describe(&wait->holder, owner);
	return wait->holder.rec.digest;
}

static void probe_begin(void *data, void *address, unsigned int flags)
{
	unsigned long lock = (unsigned long)address;
	unsigned int type = type_of(flags), home, depth;
	struct lm_section s;
	struct lm_wait *wait;
	u64 holder = 0;

	if (!lm_section_enter(&s))
		return;

	if ((flags & (LCB_F_SPIN | LCB_F_MUTEX)) == LCB_F_SPIN) {
		/* An NMI's waits are balanced, so it leaves the depth as it found it. */
		depth = s.cpu->spin_depth;
		WRITE_ONCE(s.cpu->spin_depth, depth + 1);
		barrier();
		if (unlikely(depth >= LM_SPIN_WAITS))
			goto no_slot;
		wait = lm_spin_wait(s.cpu, depth);
	} else {
		home = lm_waits_home(current);
		wait = lm_waits_find(home, lock);
		if (wait) {
			change_phase(wait, flags & LCB_F_SPIN);
			goto out;
		}
		wait = lm_waits_claim(home);
		if (unlikely(!wait))
			goto no_slot;
		wait->spinning = flags & LCB_F_SPIN;
		wait->spin = 0;
		wait->spin_start = 0;
	}

	wait->lock = lock;
	wait->traits = (union lm_traits){
		.type = type, .class = class_of(type, lock), .cpu = s.cpu->id
	};
	if (lm_type_has_owner(type))
		holder = find_holder(wait);
	begin_wait(&s, wait, holder);
out:
	lm_section_exit(&s);
	return;
no_slot:
	lm_count(s.buffer, LOCKMOD_COUNTER_NO_SLOT);
	goto out;
}

static __always_inline void end_wait(struct lm_section *s, struct lm_wait *wait, bool spun,
				     bool aborted)
{
	u64 time = elapsed(wait->start, ktime_get_mono_fast_ns()), spin = time;

	if (!spun) {
		spin = wait->spin + (wait->spinning ? time - wait->spin_start : 0);
		spin = min(spin, time);
	}
	/* A wait that began in a nested section ends in one, and has no ticket. */
	if (likely(wait->ticket == s->buffer->ticket)) {
		lm_row_book(&s->buffer->table, wait->rows[0], time, spin, aborted);
	} else {
		wait->spin = spin;
		book_slowly(wait, s->buffer, s->generation, lm_section_nested(s), time, aborted);
	}
	if (unlikely(time >= lm_params.stall_ns))
		lm_stalls_add(s->buffer, wait, time, aborted);
	lm_wait_close(wait);
}

/*
 * The spin stack goes first: the spinlock inside a semaphore or an rt_mutex has the
 * same address as the lock around it.
 */
static void probe_end(void *data, void *address, int ret)
{
	unsigned long lock = (unsigned long)address;
	unsigned int depth, home;
	struct lm_section s;
	struct lm_wait *wait;

	if (!lm_section_enter(&s)) {
		lm_cpus_count_unprepared();
		return;
	}
	lm_count(s.buffer, LOCKMOD_COUNTER_SEEN);

	depth = s.cpu->spin_depth;
	if (depth) {
		if (unlikely(depth > LM_SPIN_WAITS)) {
			WRITE_ONCE(s.cpu->spin_depth, depth - 1);
			goto unmatched;
		}
		wait = lm_spin_wait(s.cpu, depth - 1);
		if (likely(wait->lock == lock)) {
			end_wait(&s, wait, true, ret);
			barrier();
			WRITE_ONCE(s.cpu->spin_depth, depth - 1);
			goto out;
		}
	}

	home = lm_waits_home(current);
	wait = lm_waits_find(home, lock);
	if (unlikely(!wait))
		goto unmatched;
	end_wait(&s, wait, false, ret);
	lm_waits_free(home, wait);
out:
	lm_section_exit(&s);
	return;
unmatched:
	lm_count(s.buffer, LOCKMOD_COUNTER_UNMATCHED);
	goto out;
}

static struct tracepoint *begin_tracepoint, *end_tracepoint;

/* 6.1 does not export the tracepoints themselves. */
static void find_tracepoint(struct tracepoint *tracepoint, void *unused)
{
	if (!strcmp(tracepoint->name, "contention_begin"))
		begin_tracepoint = tracepoint;
	else if (!strcmp(tracepoint->name, "contention_end"))
		end_tracepoint = tracepoint;
}

/* The end is attached whenever the begin is, so no wait is left open for ever. */
int lm_probes_init(void)
{
	int err;

	check_trace_callback_type_contention_begin(probe_begin);
	check_trace_callback_type_contention_end(probe_end);

	for_each_kernel_tracepoint(find_tracepoint, NULL);
	if (!begin_tracepoint || !end_tracepoint) {
		pr_err("this kernel has no lock contention tracepoints\n");
		return -ENODEV;
	}

	err = tracepoint_probe_register(end_tracepoint, probe_end, NULL);
	if (err)
		return err;
	err = tracepoint_probe_register(begin_tracepoint, probe_begin, NULL);
	if (err) {
		tracepoint_probe_unregister(end_tracepoint, probe_end, NULL);
		tracepoint_synchronize_unregister();
	}
	return err;
}

void lm_probes_uninit(void)
{
	tracepoint_probe_unregister(begin_tracepoint, probe_begin, NULL);
	tracepoint_probe_unregister(end_tracepoint, probe_end, NULL);
	tracepoint_synchronize_unregister();
}
