// SPDX-License-Identifier: GPL-2.0
/* Keeps the long uninterruptible sleeps that are no traced wait, with whoever ends them. */
#include <linux/ktime.h>

#include "lib/task.h"
#include "probe/sleeps.h"
#include "probe/unwind.h"
#include "store/sleepers.h"
#include "store/stalls.h"
#include "store/waits.h"

/* One call can wake thousands with interrupts off, and each would cost two stacks. */
#define BURST		8
#define BURST_NS	(10 * NSEC_PER_MSEC)

static bool may_keep(struct lm_cpu *cpu, u64 now)
{
	if (now - cpu->sleeps_since > BURST_NS) {
		cpu->sleeps_since = now;
		cpu->sleeps = 0;
	}
	return cpu->sleeps++ < BURST;
}

static noinline void keep(struct task_struct *woken, u64 start, u64 now)
{
	struct lm_update up = lm_update_begin();
	struct lm_detail *detail = NULL;

	if (up.cpu && may_keep(up.cpu, now))
		detail = lm_stalls_reserve(&lm_sleeps, now - start);
	if (detail) {
		detail->start = start;
		detail->end = now;
		detail->wall = ktime_get_real_fast_ns();
		detail->traits.cpu = task_cpu(woken);
		lm_detail_set_waiter(detail, woken);
		lm_stack_save_task(&detail->stack, woken, lm_task_switches(woken), &up.cpu->raw);
		lm_holder_init(&detail->holder,
			       in_task() ? LOCKMOD_REASON_TASK : LOCKMOD_REASON_INTERRUPT);
		if (in_task())
			lm_detail_set_holder(detail, current);
		lm_unwind(up.cpu, up.buffer, &detail->holder.stack);
		lm_stalls_commit(detail);
	} else {
		lm_stalls_drop(&lm_sleeps);
	}
	if (up.cpu)
		lm_update_end(up);
}

/* Interrupts are off, and @woken cannot run until its pi_lock is let go. */
void lm_sleeps_end(struct task_struct *woken)
{
	u64 now = ktime_get_mono_fast_ns(), start = lm_sleepers_start(woken, now, true);

	/* One that has not left its CPU never slept, and its entry was an old one. */
	if (start && now - start >= lm_params.sleep_ns && !lm_task_on_cpu(woken) &&
	    !lm_waits_has(woken) && !lm_waits_is_left_out(woken))
		keep(woken, start, now);
}
