// SPDX-License-Identifier: GPL-2.0
/* The tasks in uninterruptible sleep that are in no wait for a lock that the module knows. */
#include <linux/ktime.h>
#include <linux/sched/task.h>

#include "lib/task.h"
#include "serve/blocked.h"
#include "serve/inspect.h"
#include "serve/preload.h"
#include "store/sleepers.h"
#include "store/waits.h"

/* Interrupts are off. */
static bool describe(struct task_struct *task, struct lm_detail *detail, struct lm_raw_stack *raw)
{
	unsigned long switches = lm_task_switches(task);

	if (!lm_task_alive(task) || !lm_task_is_blocked(task, READ_ONCE(task->__state)) ||
	    lm_waits_has(task) || lm_waits_is_left_out(task) || lm_task_on_cpu(task))
		return false;
	detail->start = lm_sleepers_start(task, ktime_get_mono_fast_ns(), false);
	/* It has set its state, and was preempted before it could sleep. */
	if (!detail->start && !lm_task_sleep_state(task))
		return false;
	detail->before_load = !detail->start;
	detail->start = detail->start ?: lm_sleepers_complete_since();
	detail->lock = 0;
	detail->object.rec.size = 0;
	detail->traits = (union lm_traits){ .cpu = task_cpu(task) };
	lm_holder_init(&detail->holder, LOCKMOD_REASON_NO_OWNER);
	lm_inspect_task(detail, task);
	lm_stack_save_task(&detail->stack, task, switches, raw);
	return lm_task_stayed_out(task, switches);
}

/* Describes the first from *@tid on, and leaves its tid there. */
bool lm_blocked_next(unsigned int *tid, struct lm_detail *detail, struct lm_raw_stack *raw)
{
	struct task_struct *task;
	bool found = false;
	pid_t next;

	for (next = *tid; !found && (task = lm_task_next(&next)); *tid = next++) {
		/* One that has been waiting since before the load is listed as a wait. */
		if (lm_task_is_blocked(task, READ_ONCE(task->__state)) && !lm_preload_has(task)) {
			local_irq_disable();
			found = describe(task, detail, raw);
			local_irq_enable();
		}
		put_task_struct(task);
	}
	return found;
}
