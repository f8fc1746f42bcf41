// SPDX-License-Identifier: GPL-2.0
/*
 * The probes on the scheduler. They run for every wake-up and every switch in the machine,
 * under its locks and with interrupts off, so each first asks whether it has anything to do.
 */
#include "compat.h"

#include <trace/events/sched.h>

#include "lib/blocking.h"
#include "probe/sched.h"
#include "probe/sleeps.h"
#include "probe/tracepoints.h"
#include "probe/unwind.h"
#include "probe/waking.h"
#include "sample/holds.h"
#include "store/sleepers.h"

static noinline void waking_slowly(struct task_struct *woken)
{
	unsigned long flags;

	/* A task that wakes itself has only disabled preemption. */
	local_irq_save(flags);
	lm_waking_find_release(woken);
	local_irq_restore(flags);
}

static void probe_waking(void *data, struct task_struct *woken)
{
	struct lm_sleeper *slot;

	if (unlikely(atomic_read(&lm_releases_awaited)))
		waking_slowly(woken);
	slot = lm_sleeper_slot(woken);
	if (likely(!lm_sleeper_is_open(slot)))
		return;
	lm_sleeps_end(woken, slot, lm_probe_frame());
	/* A tail call would give that frame up. */
	barrier();
}

static void probe_switch(void *data, bool preempt, struct task_struct *prev,
			 struct task_struct *next, unsigned int prev_state)
{
	if (!preempt && (lm_state_blocks(prev, prev_state) ||
			 (prev_state & TASK_INTERRUPTIBLE && lm_unwind_site_blocks(lm_probe_frame()))))
		lm_sleeps_begin(prev);
}

static const struct lm_probe probes[] = {
	{ "sched_waking", probe_waking, &lm_params.wake_probe },
	{ "sched_switch", probe_switch, &lm_params.sleep_probe },
	{}
};

int lm_sched_init(void)
{
	int err;

	check_trace_callback_type_sched_waking(probe_waking);
	check_trace_callback_type_sched_switch(probe_switch);
	err = lm_tracepoints_attach(probes);
	if (!err)
		lm_sleepers_are_complete();
	return err;
}

void lm_sched_uninit(void)
{
	lm_tracepoints_detach(probes);
}
