// SPDX-License-Identifier: GPL-2.0
/*
 * The probes on contention_begin and contention_end.
 *
 * Everything here runs in any context, NMI included, under any lock. It takes no lock,
 * allocates nothing and wakes nobody. The end runs with the contended lock held, so
 * the begin does the work: it finds the row, and the end reads the clock and adds.
 */
#include <linux/sched/signal.h>
#include <linux/ktime.h>

#include "compat.h"

#include <trace/events/lock.h>

#include "lib/object.h"
#include "lib/owner.h"
#include "lib/task.h"
#include "probe/probes.h"
#include "probe/queue.h"
#include "probe/tracepoints.h"
#include "probe/unwind.h"
#include "sample/blame.h"
#include "sample/notes.h"
#include "sample/sampler.h"
#include "store/stalls.h"
#include "store/waits.h"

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

/* With the first holder. */
static struct lm_key full_key(struct lm_wait *wait, struct lm_key_parts *parts)
{
	struct lm_key key = lm_wait_key(wait, parts);

	if (wait->traits.reason == LOCKMOD_REASON_TASK)
		key.holder = &wait->holder;
	return key;
}

/* This CPU's row for a wait of current, if it has one. @holder is the digest of the first. */
static __always_inline struct lm_row *own_row(struct lm_table *own, struct lm_wait *wait, u64 holder)
{
	return lm_table_find(own, LOCKMOD_ROW_FULL,
			     lm_row_digest(LOCKMOD_ROW_FULL, wait->traits, wait->lock,
					   wait->stack.rec.digest, lm_waiter_digest(current), holder, 0));
}

/* Whether the lock's address has been reused since the row took its name. */
static __always_inline bool is_misnamed(struct lm_table *own, struct lm_row *row)
{
	return row->object && !lm_object_unchanged(own->base + row->object);
}

/* Finds room for a wait of current: in this CPU's table, or else folded in the shared one. */
static noinline void get_rows(struct lm_cpu *cpu, struct lm_buffer *buffer, struct lm_wait *wait)
{
	struct lm_table *own = &buffer->table;
	bool has_holder = wait->traits.reason == LOCKMOD_REASON_TASK;
	struct lm_key_parts parts;
	struct lm_row *row;
	struct lm_key key;

	/* A task's first wait on a CPU always comes this way. */
	if (!current->pid)
		WRITE_ONCE(cpu->idle, current);
	row = lm_update_nested(cpu) ? NULL : own_row(own, wait, has_holder ? wait->holder.rec.digest : 0);
	if (row && is_misnamed(own, row)) {
		/* It keeps what it holds, and is never found again. */
		row->rec.digest = ~row->rec.digest;
		row = NULL;
	}
	if (!row || !lm_table_prepare(own, row)) {
		key = full_key(wait, &parts);
		row = lm_update_nested(cpu) ? NULL : lm_table_get_own(own, &key);
	}
	wait->rows[0] = row;
	if (wait->rows[0]) {
		wait->generation = own->generation;
	} else {
		lm_table_get_folded(buffer->shared, &key, wait->rows);
		wait->generation = buffer->shared->generation;
	}
	if (lm_table_used(own) > own->size / 2)
		lm_cpus_hurry();
}

/* The steady state: this CPU has a row for the wait, with all that it needs. */
static __always_inline struct lm_row *known_row(struct lm_update up, struct lm_wait *wait,
						u64 holder)
{
	struct lm_row *row = own_row(&up.buffer->table, wait, holder);

	if (unlikely(!row || !row->histogram || lm_update_nested(up.cpu) ||
		     is_misnamed(&up.buffer->table, row)))
		return NULL;
	wait->rows[0] = row;
	wait->generation = up.buffer->table.generation;
	return row;
}

/*
 * Mutexes are contended far more often than they are slept on, so they get a short cut:
 * an owner who matches a known row was confirmed to be a task when that row was made.
 */
static __always_inline bool known_mutex_row(struct lm_update up, struct lm_wait *wait)
{
	unsigned long *word = (void *)wait->lock + LM_MUTEX_OWNER;
	struct task_struct *owner = (void *)lm_mutex_holder(READ_ONCE_NOCHECK(*word));
	struct lm_row *row;

	wait->traits.reason = owner ? LOCKMOD_REASON_TASK : LOCKMOD_REASON_HANDOVER;
	row = known_row(up, wait, owner ? lm_holder_digest_nofault(owner) : 0);
	if (row && owner)
		wait->holder = *(struct lm_thread *)(up.buffer->table.base + row->holder);
	return row;
}

static noinline void get_rows_with_holder(struct lm_cpu *cpu, struct lm_buffer *buffer,
					  struct lm_wait *wait)
{
	struct task_struct *owner;

	wait->traits.reason = lm_owner_find(wait->traits.type, wait->lock, &owner);
	if (owner)
		lm_holder_describe(&wait->holder, owner);
	get_rows(cpu, buffer, wait);
}

static __always_inline void open_wait(struct lm_wait *wait)
{
	wait->task = current;
	wait->start = ktime_get_mono_fast_ns();
	lm_wait_open(wait);
}

static __always_inline void describe_wait(struct lm_update up, struct lm_wait *wait,
					  unsigned int type, unsigned long lock)
{
	lm_wait_reuse(wait);
	wait->lock = lock;
	wait->traits = (union lm_traits){ .type = type, .cpu = up.cpu->id };
	lm_unwind(up.cpu, up.buffer, &wait->stack);
}

static __always_inline void begin_spinning(struct lm_update up, unsigned long lock,
					   unsigned int flags)
{
	/* An NMI's waits are balanced, so it leaves the depth as it found it. */
	unsigned int depth = up.cpu->spin_depth;
	struct lm_wait *wait = lm_spin_wait(up.cpu, depth);

	WRITE_ONCE(up.cpu->spin_depth, depth + 1);
	barrier();
	if (unlikely(depth >= LM_SPIN_WAITS)) {
		lm_count(up.buffer, LOCKMOD_COUNTER_NO_SLOT);
		return;
	}
	describe_wait(up, wait, type_of(flags), lock);
	if (!known_row(up, wait, 0))
		get_rows(up.cpu, up.buffer, wait);
	open_wait(wait);
}

static noinline void change_phase(struct lm_wait *wait, bool spinning)
{
	u64 age = lm_elapsed(wait->start, ktime_get_mono_fast_ns());

	if (wait->spinning)
		wait->spin += lm_elapsed(wait->spin_start, age);
	wait->spinning = spinning;
	wait->spin_start = age;
}

static __always_inline void begin_sleeping(struct lm_update up, unsigned long lock,
					   unsigned int flags)
{
	unsigned int home = lm_waits_home(current), type = type_of(flags);
	struct lm_wait *wait = lm_waits_find(home, lock);

	if (wait) {
		change_phase(wait, flags & LCB_F_SPIN);
		return;
	}
	/* A later phase must not pass for the start of the wait. */
	if (unlikely(atomic_read(&lm_waits_left_out)) && lm_waits_is_left_out(current))
		return;
	wait = lm_waits_claim(home, lock);
	if (unlikely(!wait)) {
		lm_waits_leave_out(current);
		lm_count(up.buffer, LOCKMOD_COUNTER_NO_SLOT);
		return;
	}
	wait->spinning = flags & LCB_F_SPIN;
	wait->spin = 0;
	wait->spin_start = 0;
	lm_sampler_watch(wait->slot);

	describe_wait(up, wait, type, lock);
	if (wait->traits.type != LOCKMOD_TYPE_MUTEX || !known_mutex_row(up, wait))
		get_rows_with_holder(up.cpu, up.buffer, wait);
	open_wait(wait);
}

static void probe_begin(void *data, void *lock, unsigned int flags)
{
	struct lm_update up = lm_update_begin();

	if (unlikely(!up.cpu))
		return;
	if ((flags & (LCB_F_SPIN | LCB_F_MUTEX)) == LCB_F_SPIN)
		begin_spinning(up, (unsigned long)lock, flags);
	else
		begin_sleeping(up, (unsigned long)lock, flags);
	lm_update_end(up);
}

static void describe_main_holder(struct lm_wait *wait, struct lm_detail *detail)
{
	struct lm_holder *holder = &detail->holder;

	if (lm_note_main_holder(wait, wait->seq - 1, detail)) {
		holder->time = min(holder->time, detail->end - detail->start);
		holder->stack_time = min(holder->stack_time, holder->time);
		return;
	}
	lm_holder_init(holder, wait->traits.reason);
	detail->holder_process.rec.size = 0;
	if (holder->reason == LOCKMOD_REASON_TASK) {
		holder->evidence = LOCKMOD_EVIDENCE_OWNER;
		lm_holder_set_thread(holder, &wait->holder);
	}
}

static void keep_stall(struct lm_cpu *cpu, struct lm_buffer *buffer, struct lm_wait *wait, u64 time,
		       bool spun, bool aborted)
{
	struct lm_detail *detail = lm_stalls_reserve(&lm_stalls);

	if (detail) {
		detail->aborted = aborted;
		detail->start = wait->start;
		detail->end = wait->start + time;
		detail->wall = ktime_get_real_fast_ns();
		detail->lock = wait->lock;
		detail->traits = wait->traits;
		lm_object_find(&detail->object, &detail->traits, wait->lock, current);
		lm_detail_set_waiter(detail, current);
		lm_stack_copy(&detail->stack, &wait->stack);
		if (spun)
			lm_queue_main_holder(cpu, buffer, wait, detail);
		else
			describe_main_holder(wait, detail);
	}
	if (!detail || !lm_stalls_commit(&lm_stalls, detail))
		lm_count(buffer, LOCKMOD_COUNTER_LOST_STALLS);
}

/*
 * A CPU's table goes to the keys that come first, which are the frequent ones. Those that
 * are heavy for their length get their turn here, where it is known.
 */
static void book_shared(struct lm_buffer *buffer, struct lm_wait *wait, u64 time, u64 spin, int ret)
{
	u64 nr = local_inc_return(&buffer->folded);
	struct lm_row *row = NULL;
	struct lm_key_parts parts;
	struct lm_key key;
	unsigned int i;

	if (time * nr > 2 * (u64)local_add_return(time, &buffer->folded_time)) {
		key = full_key(wait, &parts);
		row = lm_table_get_heavy(buffer->shared, &key);
	}
	if (row)
		lm_row_book_shared(buffer->shared, row, time, spin, ret);
	for (i = 0; !row && i < LOCKMOD_NR_PROJECTIONS; i++)
		lm_row_book_shared(buffer->shared, wait->rows[i], time, spin, ret);
}

/* For a wait that is folded, has migrated, has outlasted a flip or was given up. */
static void book_slowly(struct lm_cpu *cpu, struct lm_buffer *buffer, struct lm_wait *wait,
			u64 time, u64 spin, int ret)
{
	if (wait->generation != buffer->table.generation && wait->generation != buffer->shared->generation)
		get_rows(cpu, buffer, wait);
	if (wait->generation == buffer->table.generation) {
		lm_row_book(&buffer->table, wait->rows[0], time, spin);
		wait->rows[0]->stats.aborted += !!ret;
	} else {
		book_shared(buffer, wait, time, spin, ret);
	}
}

/* Whether booking is all that the end has to do, and the row is at hand. */
static __always_inline bool is_plain(struct lm_update up, struct lm_wait *wait, u64 time, int ret)
{
	/* A wait that began in a nested update ends in one, and never has this generation. */
	return wait->generation == up.buffer->table.generation && !ret && time < lm_params.stall_ns;
}

static noinline void end_spin_slowly(struct lm_cpu *cpu, struct lm_buffer *buffer,
				     struct lm_wait *wait, u64 now, u64 time, int ret)
{
	book_slowly(cpu, buffer, wait, time, time, ret);
	if (time >= lm_params.stall_ns)
		keep_stall(cpu, buffer, wait, time, true, ret);
	/* The credit and the notes belong to the update that an NMI has interrupted. */
	if (lm_update_nested(cpu))
		return;
	if (cpu->spin_credit < 0)
		lm_queue_sample(cpu, buffer, wait, time);
	if (ret)
		WRITE_ONCE(wait->acquired, 0);
	else
		lm_queue_note(cpu, wait, now, time);
}

static __always_inline void end_spin(struct lm_update up, struct lm_wait *wait, int ret)
{
	u64 now = ktime_get_mono_fast_ns(), time = lm_elapsed(wait->start, now);

	lm_wait_close(wait);
	WRITE_ONCE(wait->acquired, now);
	up.cpu->spin_credit -= time;
	if (likely(up.cpu->spin_credit >= 0 && is_plain(up, wait, time, ret))) {
		lm_row_book(&up.buffer->table, wait->rows[0], time, time);
		lm_queue_note(up.cpu, wait, now, time);
	} else {
		end_spin_slowly(up.cpu, up.buffer, wait, now, time, ret);
	}
}

static noinline void end_sleep_slowly(struct lm_cpu *cpu, struct lm_buffer *buffer,
				      struct lm_wait *wait, u64 time, u64 spin, int ret)
{
	if (ret)
		WRITE_ONCE(wait->acquired, 0);
	book_slowly(cpu, buffer, wait, time, spin, ret);
	if (wait->traits.type != LOCKMOD_TYPE_MUTEX)
		lm_blame_end(buffer->shared, wait, !ret);
	if (time >= lm_params.stall_ns)
		keep_stall(cpu, buffer, wait, time, false, ret);
}

static __always_inline void end_sleep(struct lm_update up, struct lm_wait *wait, int ret)
{
	u64 now = ktime_get_mono_fast_ns(), time = lm_elapsed(wait->start, now);
	u64 spin = min(time, wait->spin + (wait->spinning ? time - wait->spin_start : 0));

	lm_wait_close(wait);
	WRITE_ONCE(wait->acquired, now);
	if (likely(wait->traits.type == LOCKMOD_TYPE_MUTEX && is_plain(up, wait, time, ret)))
		lm_row_book(&up.buffer->table, wait->rows[0], time, spin);
	else
		end_sleep_slowly(up.cpu, up.buffer, wait, time, spin, ret);
}

/* Returns false if the wait is not one that spins. */
static __always_inline bool end_spinning(struct lm_update up, unsigned long lock, int ret)
{
	unsigned int depth = up.cpu->spin_depth - 1;
	struct lm_wait *wait = lm_spin_wait(up.cpu, depth);

	if (depth == UINT_MAX)
		return false;
	if (unlikely(depth >= LM_SPIN_WAITS))
		lm_count(up.buffer, LOCKMOD_COUNTER_UNMATCHED);
	else if (likely(wait->lock == lock))
		end_spin(up, wait, ret);
	else
		return false;
	barrier();
	WRITE_ONCE(up.cpu->spin_depth, up.cpu->spin_depth - 1);
	return true;
}

static noinline void end_sleeping(struct lm_cpu *cpu, struct lm_buffer *buffer, unsigned long lock,
				  int ret)
{
	unsigned int home = lm_waits_home(current);
	struct lm_wait *wait = lm_waits_find(home, lock);

	if (unlikely(!wait)) {
		lm_waits_end_left_out(current);
		lm_count(buffer, LOCKMOD_COUNTER_UNMATCHED);
		return;
	}
	end_sleep((struct lm_update){ cpu, buffer }, wait, ret);
	lm_waits_free(home, wait);
}

/* On a CPU that has no tables. The wait may have begun on another. */
static noinline void end_unprepared(unsigned long lock)
{
	unsigned int home = lm_waits_home(current);
	struct lm_wait *wait = lm_waits_find(home, lock);

	lm_cpus_count_unprepared();
	if (wait) {
		lm_wait_close(wait);
		lm_waits_free(home, wait);
	} else {
		lm_waits_end_left_out(current);
	}
}

/*
 * The spin stack goes first: the spinlock inside a semaphore or an rt_mutex has the
 * same address as the lock around it.
 */
static void probe_end(void *data, void *lock, int ret)
{
	struct lm_update up = lm_update_begin();

	if (unlikely(!up.cpu)) {
		end_unprepared((unsigned long)lock);
		return;
	}
	lm_count(up.buffer, LOCKMOD_COUNTER_SEEN);
	if (!end_spinning(up, (unsigned long)lock, ret))
		end_sleeping(up.cpu, up.buffer, (unsigned long)lock, ret);
	lm_update_end(up);
}

/* The end is attached whenever the begin is, so no wait is left open for ever. */
int lm_probes_init(void)
{
	int err;

	check_trace_callback_type_contention_begin(probe_begin);
	check_trace_callback_type_contention_end(probe_end);

	err = lm_tracepoint_attach("contention_end", probe_end);
	if (err)
		return err;
	err = lm_tracepoint_attach("contention_begin", probe_begin);
	if (err)
		lm_tracepoint_detach("contention_end", probe_end);
	return err;
}

void lm_probes_uninit(void)
{
	lm_tracepoint_detach("contention_begin", probe_begin);
	lm_tracepoint_detach("contention_end", probe_end);
}
