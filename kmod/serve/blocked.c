// SPDX-License-Identifier: GPL-2.0
/* The blocked tasks that are in no wait for a lock that the module knows, and the running ones. */
#include <linux/ktime.h>
#include <linux/sched/clock.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "compat_stack.h"
#include "lib/blocking.h"
#include "lib/code.h"
#include "lib/task.h"
#include "serve/blocked.h"
#include "serve/inspect.h"
#include "serve/preload.h"
#include "store/sleepers.h"
#include "store/waits.h"

static void clear_wait(struct lm_detail *detail, struct task_struct *task)
{
	detail->lock = 0;
	detail->disk = 0;
	detail->object.rec.size = 0;
	detail->traits = (union lm_traits){ .cpu = task_cpu(task) };
	lm_stack_seal(&detail->stack, 0);
	lm_holder_init(&detail->holder, LOCKMOD_REASON_NO_OWNER);
}

/* Interrupts are off. */
static bool describe(struct task_struct *task, struct lm_detail *detail, struct lm_target *target,
		     struct lm_raw_stack *raw)
{
	unsigned long switches = lm_task_switches(task);
	unsigned int state = lm_task_sleep_state(task);
	struct lm_sleeper *slot, sleep;

	if (!state || lm_task_on_cpu(task) || !lm_task_alive(task) || lm_waits_has(task) ||
	    lm_waits_is_left_out(task))
		return false;
	slot = lm_sleeper_slot(task);
	clear_wait(detail, task);
	detail->sleep_kind = lm_sleep_kind(task, state);
	if (slot && lm_sleeper_read(slot, task, &sleep)) {
		detail->start = sleep.start;
		detail->before_load = sleep.start & 1;
		detail->disk = sleep.disk;
	} else if (state & TASK_FROZEN) {
		/* The freezer can freeze a task that is asleep already, with no switch. */
		detail->start = ktime_get_mono_fast_ns();
		detail->before_load = true;
	} else if (!slot && lm_state_blocks(task, state)) {
		detail->start = lm_sleepers_complete_since();
		detail->before_load = true;
	} else {
		/* It is idle, or its waker has closed the slot and has yet to change its state. */
		return false;
	}
	lm_inspect_task(detail, task);
	memset(target, 0, sizeof(*target));
	if (lm_stack_save_task(&detail->stack, task, switches, raw) &&
	    detail->sleep_kind != LOCKMOD_SLEEP_FROZEN) {
		lm_target_find(target, &detail->object, task, detail->disk, raw, &detail->stack);
		detail->disk = target->disk;
	}
	return lm_task_stayed_out(task, switches);
}

static bool may_be_blocked(struct task_struct *task, bool every_kind)
{
	unsigned int state = READ_ONCE(task->__state);

	if (lm_state_blocks(task, state))
		return every_kind || lm_sleep_kind(task, state) == LOCKMOD_SLEEP_UNINTERRUPTIBLE;
	return every_kind && state & TASK_INTERRUPTIBLE && lm_sleeper_is_open(lm_sleeper_slot(task));
}

bool lm_blocked_next(unsigned int *tid, struct lm_detail *detail, struct lm_raw_stack *raw,
		     struct lm_blockers *blockers)
{
	struct task_struct *task;
	struct lm_target target;
	bool found = false;
	pid_t next;

	for (next = *tid; !found && (task = lm_task_next(&next)); *tid = next++) {
		/* One that has been waiting since before the load is listed as a wait. */
		if (may_be_blocked(task, blockers) && !lm_preload_has(task)) {
			local_irq_disable();
			found = describe(task, detail, &target, raw) &&
				(blockers || detail->sleep_kind == LOCKMOD_SLEEP_UNINTERRUPTIBLE);
			local_irq_enable();
		}
		if (found && blockers)
			lm_blockers_find(blockers, task, &target, detail, raw);
		put_task_struct(task);
	}
	return found;
}

bool lm_running_next(unsigned int *tid, struct lm_detail *detail)
{
	struct task_struct *task;
	bool found = false;
	pid_t next;

	for (next = *tid; !found && (task = lm_task_next(&next)); *tid = next++) {
		local_irq_disable();
		found = lm_task_on_cpu(task) && lm_task_alive(task);
		if (found) {
			clear_wait(detail, task);
			detail->start = lm_elapsed(lm_task_time_on_cpu(task), ktime_get_mono_fast_ns());
			detail->before_load = false;
			lm_inspect_task(detail, task);
		}
		local_irq_enable();
		put_task_struct(task);
	}
	return found;
}

/* Interrupts are off. */
static bool sleeps_at_blocking_site(struct task_struct *task, struct lm_raw_stack *raw)
{
	unsigned long ips[LM_SITE_REACH], switches = lm_task_switches(task);
	unsigned int role = LM_ROLE_SCHEDULES, nr = 0, i;

	if (lm_stack_copy_raw(raw, task) && lm_task_stayed_out(task, switches))
		nr = lm_arch_unwind_copy(task, raw->words, raw->words + raw->nr, ips, ARRAY_SIZE(ips));
	for (i = 0; i < nr && role == LM_ROLE_SCHEDULES; i++)
		role = lm_function_role(ips[i] - 1);
	return role == LM_ROLE_BLOCKS && lm_task_stayed_out(task, switches);
}

/* The state does not show which interruptible sleeps block, so those older than the probes get slots. */
int lm_blocked_init(void)
{
	struct lm_raw_stack *raw = kvmalloc(sizeof(*raw), LM_GFP);
	struct task_struct *task;
	pid_t tid;

	if (!raw)
		return -ENOMEM;
	for (tid = 1; lm_params.sleep_probe && (task = lm_task_next(&tid)); tid++) {
		local_irq_disable();
		if (lm_task_sleep_state(task) & TASK_INTERRUPTIBLE && sleeps_at_blocking_site(task, raw))
			lm_sleeper_open_before_load(task);
		local_irq_enable();
		put_task_struct(task);
	}
	kvfree(raw);
	return 0;
}
