// SPDX-License-Identifier: GPL-2.0
/*
 * The probe on sched_waking, which sees who lets a lock go: see releases.h.
 *
 * It runs for every wake-up in the machine, under the woken task's pi_lock and with
 * interrupts off, so it first asks whether any release is awaited at all.
 */
#include "compat.h"

#include <trace/events/sched.h>

#include "lib/code.h"
#include "probe/tracepoints.h"
#include "probe/unwind.h"
#include "probe/waking.h"
#include "sample/releases.h"
#include "store/waits.h"

/* Enough to get from the tracepoint through the functions that wake. */
#define WAKE_FRAMES 10

/*
 * Signals, timeouts, a waiter that gives up and a reader that lets others in all wake too.
 * If @stack is a release of a lock of @type, this cuts it down to the release's caller.
 */
static bool cut_at_release(struct lm_stack *stack, unsigned int type)
{
	unsigned int depth = lm_stack_depth(stack), cut = 0, role, i;
	bool readers = lockmod_type_is(type, LOCKMOD_HAS_OWNER);

	for (i = 0; i < min_t(unsigned int, depth, WAKE_FRAMES); i++) {
		role = lm_function_role(stack->ips[i] - 1);
		if (role == LM_ROLE_UP_WRITE)
			return false;
		if (readers ? role == LM_ROLE_UP_READ || role == LM_ROLE_RWSEM_WAKE :
			      role == LM_ROLE_UP)
			cut = i + 1;
		else if (cut)
			break;
	}
	if (!cut)
		return false;
	memmove(stack->ips, stack->ips + cut, (depth - cut) * sizeof(stack->ips[0]));
	lm_stack_seal(stack, depth - cut);
	return true;
}

static noinline void look_for_release(struct task_struct *woken)
{
	struct lm_wait_snapshot seen;
	struct lm_stack stack;
	struct lm_wait *wait;
	struct lm_update up;
	unsigned int cursor;

	lm_for_each_wait_of(wait, woken, cursor) {
		/* An interrupt can give a semaphore back, and says nothing of whose it was. */
		if (!lm_wait_read(wait, &seen) || !lm_release_is_wanted(seen.lock) || !in_task())
			continue;
		up = lm_update_begin();
		if (!up.cpu)
			return;
		lm_unwind(up.cpu, up.buffer, &stack);
		if (cut_at_release(&stack, seen.traits.type))
			lm_release_report(seen.lock, &stack);
		lm_update_end(up);
	}
}

static void probe_waking(void *data, struct task_struct *woken)
{
	if (unlikely(atomic_read(&lm_releases_awaited)))
		look_for_release(woken);
}

int lm_waking_init(void)
{
	check_trace_callback_type_sched_waking(probe_waking);
	return lm_params.wake_probe ? lm_tracepoint_attach("sched_waking", probe_waking) : 0;
}

void lm_waking_uninit(void)
{
	if (lm_params.wake_probe)
		lm_tracepoint_detach("sched_waking", probe_waking);
}
