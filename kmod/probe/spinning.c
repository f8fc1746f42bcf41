// SPDX-License-Identifier: GPL-2.0
/*
 * Samples the spinning that has no tracepoint: on an rwsem's owner and in its osq_lock(), as
 * a spinlock's first waiter, and under virt_spin_lock().
 *
 * The scheduler's tick already interrupts every busy CPU and no idle one, so this is a probe
 * on the expiry of its timer. It runs in that hard interrupt. The same probe looks for holders
 * (sightings.h), and works off the backlog of spinning waits (backlog.h).
 */
#include "compat.h"

#include <trace/events/timer.h>

#include "lib/code.h"
#include "lib/peek.h"
#include "lib/task.h"
#include "probe/backlog.h"
#include "probe/sightings.h"
#include "probe/spinning.h"
#include "probe/tracepoints.h"
#include "store/names.h"
#include "store/waits.h"

static unsigned int type_at(unsigned long ip)
{
	switch (lm_interrupted_role(ip)) {
	case LM_ROLE_SPINS:
		return LOCKMOD_TYPE_SPINLOCK;
	case LM_ROLE_SPINS_READING:
		return LOCKMOD_TYPE_RWLOCK_READ;
	/* A mutex spins only in a traced wait. An rwsem's loop may be inlined in its slow path. */
	case LM_ROLE_SPINS_ON_OWNER:
	case LM_ROLE_WAITS + LOCKMOD_TYPE_RWSEM_WRITE:
		return LOCKMOD_TYPE_RWSEM_WRITE;
	default:
		return LOCKMOD_TYPE_UNKNOWN;
	}
}

/* Time that a wait is counting must not be counted again. */
static bool in_traced_wait(struct lm_cpu *cpu)
{
	return cpu->spin_depth ||
	       (!in_serving_softirq() && (lm_waits_has(current) || lm_waits_is_left_out(current)));
}

/* The writer of @lock, if that looks like an rwsem on whose running writer someone spins. */
static struct task_struct *spun_on_writer(unsigned long lock)
{
	struct task_struct *writer;
	struct rw_semaphore sem;

	if (!IS_ALIGNED(lock, sizeof(long)) || !lm_peek(&sem, lock, sizeof(sem)))
		return NULL;
	writer = lm_rwsem_spun_on_writer(&sem);
	return writer && writer != current && lm_task_alive(writer) && lm_task_on_cpu(writer) ?
	       writer : NULL;
}

/* The loops keep the address of the rwsem, or of its queue of spinners, in a register. */
static struct task_struct *find_writer(struct pt_regs *regs, unsigned long *lock)
{
	struct task_struct *found = NULL, *writer;
	unsigned long *word, guess;
	unsigned int i;

	for (word = (unsigned long *)regs; word < (unsigned long *)(regs + 1); word++) {
		for (i = 0; i < 2 && (long)*word < 0; i++) {
			guess = *word - i * LM_RWSEM_SPINNERS;
			writer = found && guess == *lock ? NULL : spun_on_writer(guess);
			if (!writer)
				continue;
			if (found)
				return NULL;
			found = writer;
			*lock = guess;
		}
	}
	return found;
}

/* No tracepoint has named the lock, so its writer is only likely. @key is the spinner's. */
static noinline void blame_writer(struct lm_table *table, struct lm_key key, struct pt_regs *regs,
				  struct lm_stack *scratch)
{
	const struct lm_charge ticks = {
		.time = LM_RWSEM_TICKS * TICK_NSEC, .stretch = TICK_NSEC, .samples = 1, .first = true
	};
	struct lm_subject subject = { .traits = key.traits };
	struct lm_thread thread, holder;

	key.holder_task = find_writer(regs, &key.lock);
	if (!key.holder_task)
		return;
	lm_sightings_watch(key.lock, true);
	lm_waiter_describe(&thread, current);
	lm_holder_describe(&holder, key.holder_task);
	lm_sighting_stack(key.holder_task, key.lock, scratch);
	subject.lock = key.lock;
	if (!lm_name_recall(table, &subject, current))
		lm_name_search(table, &subject, current, false);
	key.traits = subject.traits;
	key.object = lm_deref(table->base, subject.refs.object);
	key.thread = &thread;
	key.holder = &holder;
	key.holder_stack = scratch;
	key.traits.cpu = smp_processor_id();
	key.traits.reason = LOCKMOD_REASON_TASK;
	key.traits.evidence = LOCKMOD_EVIDENCE_LIKELY;
	key.traits.run_state = LOCKMOD_RUN_RUNNING;
	lm_table_charge(table, &key, &ticks);
}

static void sample(struct lm_update up, struct pt_regs *regs, unsigned int type, u64 due)
{
	const struct lm_charge tick = { TICK_NSEC, TICK_NSEC, .samples = 1, .first = true };
	struct lm_key key = { .traits.type = type, .stack = &up.cpu->stack, .task = current };

	lm_stack_save_interrupted(&up.cpu->stack, up.cpu->trace);
	lm_row_charge(lm_table_get_shared(up.buffer->shared, LOCKMOD_ROW_SPINNING, &key), &tick);
	if (type == LOCKMOD_TYPE_RWSEM_WRITE && lm_params.sample_hz && lm_tick_is_for_rwsems(due))
		blame_writer(up.buffer->shared, key, regs, &up.cpu->holder_stack);
}

/* Asks the other CPUs' ticks to look for the holder, if this CPU has spun for long. */
static void watch_spin(struct lm_cpu *cpu)
{
	struct lm_wait *wait = lm_spin_wait(cpu, cpu->spin_depth - 1);

	if (cpu->spin_depth <= LM_SPIN_WAITS && wait->traits.type == LOCKMOD_TYPE_SPINLOCK &&
	    lm_elapsed(wait->start, ktime_get_mono_fast_ns()) >= LM_LONG_HOLD_NS)
		lm_sightings_watch(wait->lock, false);
}

/* Naming a function is slow the first time, so what cannot be spinning is not looked up. */
static bool may_be_spinning(void)
{
	return in_serving_softirq() ||
	       (!is_idle_task(current) && (!IS_ENABLED(CONFIG_PREEMPT_COUNT) || lm_interrupted_atomic()));
}

/* @regs is NULL unless the tick has come in the kernel. */
static noinline void on_tick(struct pt_regs *regs, u64 due)
{
	bool atomic = regs && may_be_spinning(), traced;
	struct lm_update up = lm_update_begin();
	unsigned int type = LOCKMOD_TYPE_UNKNOWN;

	if (!up.cpu)
		return;
	traced = atomic && in_traced_wait(up.cpu);
	if (atomic && !traced)
		type = type_at(instruction_pointer(regs));
	if (type)
		sample(up, regs, type, due);
	if (up.cpu->spin_depth)
		watch_spin(up.cpu);
	/* Whoever waits has a lock at hand too, and for a mutex, the spinlock inside it. */
	lm_sightings_tick(up.cpu, type || traced ? NULL : regs, due);
	/* What is atomic may hold a lock that others spin for, so it gets no other work. */
	if (!atomic && lm_backlog_pending())
		lm_backlog_work(up.buffer);
	lm_update_end(up);
}

static void probe_timer(void *data, struct hrtimer *timer, LM_HRTIMER_NOW now)
{
	struct pt_regs *regs = get_irq_regs();

	if (in_hardirq() && lm_function_role(lm_hrtimer_function(timer)) == LM_ROLE_TICK)
		on_tick(regs && !user_mode(regs) ? regs : NULL, hrtimer_get_expires(timer));
}

static const struct lm_probe probes[] = {
	{ "hrtimer_expire_entry", probe_timer, &lm_params.tick_probe },
	{}
};

int lm_spinning_init(void)
{
	check_trace_callback_type_hrtimer_expire_entry(probe_timer);
	return lm_tracepoints_attach(probes);
}

void lm_spinning_uninit(void)
{
	lm_tracepoints_detach(probes);
}
