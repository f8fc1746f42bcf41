// SPDX-License-Identifier: GPL-2.0
/* Describes an open wait and its present holder, for a reader, without disturbing either. */
#include <linux/ktime.h>
#include <linux/sched/task.h>

#include "lib/owner.h"
#include "lib/task.h"
#include "sample/blame.h"
#include "sample/ipi.h"
#include "serve/inspect.h"
#include "serve/preload.h"
#include "store/waits.h"

/* The oldest sample that may stand for the stack of a running holder. */
#define RECENT_NS (100 * NSEC_PER_MSEC)

/* Interrupts are off, here and below. */
static void describe_holder(struct lm_detail *detail, struct task_struct *waiter,
			    struct lm_raw_stack *raw)
{
	struct lm_holder *holder = &detail->holder;
	unsigned int type = detail->traits.type;
	struct task_struct *owner, *again;
	unsigned long switches;

	holder->time = 0;
	holder->stack_time = 0;
	if (!detail->lock) {
		holder->reason = lockmod_type_is(type, LOCKMOD_HAS_OWNER) ? LOCKMOD_REASON_UNKNOWN :
							   LOCKMOD_REASON_NO_OWNER;
		return;
	}
	holder->reason = lm_owner_blocking(waiter, type, detail->lock, &owner);
	if (!owner)
		return;
	lm_holder_describe(&holder->thread, owner);
	detail->holder_state = task_state_to_char(owner);

	/* If it held the lock at a moment when it was switched out, this stack is right. */
	switches = lm_task_switches(owner);
	lm_owner_find(type, detail->lock, &again);
	if (again != owner || !lm_stack_save_task(&holder->stack, owner, switches, raw))
		lm_ipi_recent_stack(owner, detail->lock,
				     max_t(s64, detail->start, detail->end - RECENT_NS),
				     &holder->stack);
}

static void describe(struct lm_detail *detail, struct task_struct *waiter, struct lm_raw_stack *raw)
{
	detail->serial = 0;
	detail->aborted = false;
	detail->end = max(detail->start, ktime_get_mono_fast_ns());
	detail->wall = ktime_get_real_fast_ns();
	detail->state = task_state_to_char(waiter);
	detail->switches = lm_task_switches(waiter);
	detail->holder_state = 0;
	lm_waiter_describe(&detail->thread, waiter);
	lm_process_describe(&detail->process, sizeof(detail->process), waiter);
	describe_holder(detail, waiter, raw);
}

static bool inspect_wait(struct lm_wait *wait, struct lm_detail *detail, struct lm_raw_stack *raw)
{
	struct lm_wait_snapshot seen;

	if (!lm_wait_read(wait, &seen))
		return false;
	detail->lock = seen.lock;
	detail->traits = seen.traits;
	detail->start = seen.start;
	detail->before_load = false;
	lm_stack_copy(&detail->stack, &wait->stack);
	describe(detail, seen.task, raw);
	if (lm_blame_lock_orphaned(wait, &seen))
		detail->holder.reason = LOCKMOD_REASON_UNKNOWN;
	return lm_wait_still_open(wait, seen.seq);
}

static bool inspect_preload(pid_t tid, struct lm_detail *detail, struct lm_raw_stack *raw)
{
	struct task_struct *waiter = lm_preload_get(tid, detail, raw);
	unsigned long switches = detail->switches;
	bool found;

	if (!waiter)
		return false;
	detail->before_load = true;
	if (detail->lock && lockmod_type_is(detail->traits.type, LOCKMOD_RWSEM) &&
	    lm_lock_is_mmap_lock(detail->traits.type, detail->lock, waiter))
		detail->traits.class = LOCKMOD_CLASS_MMAP_LOCK;
	local_irq_disable();
	describe(detail, waiter, raw);
	found = lm_task_stayed_out(waiter, switches);
	local_irq_enable();
	put_task_struct(waiter);
	return found;
}

static struct lm_wait *wait_in(unsigned int index)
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
 * Describes the first open wait from *@index on, and leaves its index there. The slots come
 * first, then the CPUs' spinning waits, and then those older than the module, by tid.
 */
bool lm_inspect_next(unsigned int *index, struct lm_detail *detail, struct lm_raw_stack *raw)
{
	unsigned int traced = lm_waits.nr + nr_cpu_ids * LM_SPIN_WAITS;
	struct lm_wait *wait;
	bool found;
	pid_t tid;

	for (; *index < traced; ++*index) {
		wait = wait_in(*index);
		if (!wait)
			continue;
		local_irq_disable();
		found = inspect_wait(wait, detail, raw);
		local_irq_enable();
		if (found)
			return true;
	}
	for (; (tid = lm_preload_next(*index - traced)); ++*index) {
		*index = traced + tid;
		if (inspect_preload(tid, detail, raw))
			return true;
		cond_resched();
	}
	return false;
}
