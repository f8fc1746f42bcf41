// SPDX-License-Identifier: GPL-2.0
/* Describes an open wait and its present holder, for a reader, without disturbing either. */
#include <linux/ktime.h>
#include <linux/sched/task.h>

#include "lib/object.h"
#include "lib/owner.h"
#include "lib/task.h"
#include "probe/queue.h"
#include "sample/holder.h"
#include "sample/ipi.h"
#include "sample/watch.h"
#include "serve/inspect.h"
#include "serve/preload.h"
#include "store/waits.h"

/* The oldest sample that may stand for the stack of a running holder. */
#define RECENT_NS (100 * NSEC_PER_MSEC)

/* An owner that has yet to be unwound, which takes too long to do with interrupts off. */
struct owner {
	struct task_struct *task;	/* valid to the end of the RCU section */
	unsigned long switches;
	bool held;			/* it still had the lock after those were counted */
};

/* Interrupts are off, here and down to describe(). */
static void describe_owner(struct lm_detail *detail, struct task_struct *owner, struct owner *found)
{
	struct lm_holder *holder = &detail->holder;

	found->task = owner;
	found->switches = lm_task_switches(owner);
	found->held = lm_owner_address(detail->traits.type, detail->lock) == (unsigned long)owner;
	holder->evidence = LOCKMOD_EVIDENCE_OWNER;
	lm_detail_set_holder(detail, owner);
	lm_holder_sched(&holder->sched, owner);
	/* An rwsem's writer may have let go since, and come back with no wait. */
	if (detail->traits.type == LOCKMOD_TYPE_MUTEX &&
	    lm_holder_site(owner, detail->lock, detail->start, &holder->stack))
		lm_holder_set_site(holder, &holder->stack);
}

static void describe_holder(struct lm_detail *detail, struct task_struct *waiter, struct owner *found)
{
	unsigned int type = detail->traits.type;
	struct task_struct *owner = NULL;

	lm_holder_init(&detail->holder, lockmod_type_is(type, LOCKMOD_HAS_OWNER) ?
					LOCKMOD_REASON_UNKNOWN : LOCKMOD_REASON_NO_OWNER);
	detail->holder_process.rec.size = 0;
	if (lockmod_type_is(type, LOCKMOD_SPINS)) {
		owner = lm_queue_holder(detail);
	} else if (detail->lock) {
		detail->holder.reason = lm_owner_blocking(waiter, type, detail->lock, &owner);
		if (owner)
			describe_owner(detail, owner, found);
		else if (detail->holder.reason == LOCKMOD_REASON_NO_OWNER &&
			 lm_percpu_waiting_writer(type, detail->lock))
			detail->holder.reason = LOCKMOD_REASON_READERS;
	}
	detail->holder_state = owner ? task_state_to_char(owner) : 0;
}

/* The start is set. */
void lm_inspect_task(struct lm_detail *detail, struct task_struct *task)
{
	detail->serial = 0;
	detail->aborted = false;
	detail->end = max(detail->start, ktime_get_mono_fast_ns());
	detail->wall = ktime_get_real_fast_ns();
	detail->state = task_state_to_char(task);
	detail->asleep = lm_task_sleep_state(task) & TASK_NORMAL;
	detail->killable = READ_ONCE(task->__state) & TASK_WAKEKILL;
	detail->switches = lm_task_switches(task);
	lm_sched_describe(&detail->sched, task, false);
	lm_detail_set_waiter(detail, task);
}

static void describe(struct lm_detail *detail, struct task_struct *waiter, struct owner *owner)
{
	lm_inspect_task(detail, waiter);
	lm_object_find(&detail->object, &detail->traits, detail->lock, waiter);
	describe_holder(detail, waiter, owner);
}

static void unwind_owner(struct lm_detail *detail, const struct owner *owner, struct lm_raw_stack *raw)
{
	struct lm_stack *stack = &detail->holder.stack;

	/* If it held the lock at a moment when it was switched out, this stack is right. */
	if (owner->task && (!owner->held || !lm_stack_save_task(stack, owner->task, owner->switches, raw)))
		lm_ipi_recent_stack(owner->task, detail->lock,
				    max(detail->start, lm_elapsed(RECENT_NS, detail->end)), stack);
}

/* The caller is in an RCU section. A wait that began in a storm has only its caller, so is unwound. */
static bool inspect_wait(struct lm_wait *wait, struct lm_detail *detail, struct lm_raw_stack *raw)
{
	struct lm_wait_snapshot seen;
	struct owner owner = {};
	unsigned long flags;
	bool open;

	local_irq_save(flags);
	open = lm_wait_read(wait, &seen);
	if (open) {
		detail->lock = seen.lock;
		detail->traits = seen.traits;
		detail->start = seen.start;
		detail->before_load = false;
		lm_stack_copy(&detail->stack, &wait->stack);
		describe(detail, seen.task, &owner);
		open = lm_wait_still_open(wait, seen.seq);
	}
	local_irq_restore(flags);
	if (!open)
		return false;
	if (lm_watch_orphaned(&seen))
		lm_holder_init(&detail->holder, LOCKMOD_REASON_UNKNOWN);
	else
		unwind_owner(detail, &owner, raw);
	if (!lm_stack_is_brief(&detail->stack))
		return true;
	if (!lm_stack_save_task(&detail->stack, seen.task, detail->switches, raw))
		lm_stack_copy(&detail->stack, &wait->stack);
	return lm_wait_still_open(wait, seen.seq);
}

bool lm_inspect_wait(struct lm_wait *wait, struct lm_detail *detail, struct lm_raw_stack *raw)
{
	bool found;

	rcu_read_lock();
	found = inspect_wait(wait, detail, raw);
	rcu_read_unlock();
	return found;
}

/* A sleeping wait of that task, if it has one. */
bool lm_inspect_tid(pid_t tid, struct lm_detail *detail, struct lm_raw_stack *raw)
{
	struct task_struct *task;
	unsigned int cursor = 0;
	struct lm_wait *wait;
	bool found;

	rcu_read_lock();
	task = lm_task_find(tid);
	wait = task ? lm_waits_next_of(task, &cursor) : NULL;
	found = wait && inspect_wait(wait, detail, raw) && detail->thread.task.tid == tid;
	rcu_read_unlock();
	return found;
}

bool lm_inspect_preload(pid_t tid, struct lm_detail *detail, struct lm_raw_stack *raw)
{
	struct task_struct *waiter = lm_preload_get(tid, detail, raw);
	unsigned long switches = detail->switches;
	struct owner owner = {};
	bool found;

	if (!waiter)
		return false;
	detail->before_load = true;
	rcu_read_lock();
	local_irq_disable();
	/* The reference does not keep what the task points at. */
	found = lm_task_alive(waiter);
	if (found)
		describe(detail, waiter, &owner);
	found = found && lm_task_stayed_out(waiter, switches);
	local_irq_enable();
	unwind_owner(detail, &owner, raw);
	rcu_read_unlock();
	put_task_struct(waiter);
	return found;
}

unsigned int lm_inspect_slots(void)
{
	return lm_waits.nr + nr_cpu_ids * LM_SPIN_WAITS;
}

/* NULL if no wait can be open there. */
struct lm_wait *lm_inspect_slot(unsigned int index)
{
	struct lm_cpu *cpu;
	unsigned int id;

	if (index < lm_waits.nr)
		return READ_ONCE(lm_waits.slots[index].task) ? lm_wait_at(index) : NULL;
	index -= lm_waits.nr;
	id = index / LM_SPIN_WAITS;
	cpu = cpu_possible(id) ? lm_cpu_get(id) : NULL;
	return cpu ? lm_spin_wait(cpu, index % LM_SPIN_WAITS) : NULL;
}

/*
 * Describes the first open wait from *@index on, and leaves its index there. After the slots
 * come those older than the module, by tid.
 */
bool lm_inspect_next(unsigned int *index, struct lm_detail *detail, struct lm_raw_stack *raw)
{
	unsigned int traced = lm_inspect_slots();
	struct lm_wait *wait;
	pid_t tid;

	for (; *index < traced; ++*index) {
		wait = lm_inspect_slot(*index);
		if (wait && lm_inspect_wait(wait, detail, raw))
			return true;
	}
	for (; (tid = lm_preload_next(*index - traced)); ++*index) {
		*index = traced + tid;
		if (lm_inspect_preload(tid, detail, raw))
			return true;
		cond_resched();
	}
	return false;
}
