// SPDX-License-Identifier: GPL-2.0
/* Sees who lets a lock go, by whom it wakes: see releases.h. */
#include "lib/code.h"
#include "lib/owner.h"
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
		/* A reader that fails to get a percpu rwsem also wakes its writer. */
		if (role == LM_ROLE_UP_WRITE || role == LM_ROLE_WAITS + LOCKMOD_TYPE_PERCPU_READ)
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

/*
 * A release wakes after it has let go, and may be held up in between. By then the task can
 * have had that lock and be waiting for another, where its turn has not come.
 */
static bool is_out_of_turn(const struct lm_wait_snapshot *seen)
{
	unsigned int type = seen->traits.type;
	struct task_struct *next;
	bool certain;

	switch (type) {
	case LOCKMOD_TYPE_RWSEM_WRITE:
		next = lm_owner_next(type, seen->lock);
		return next && next != seen->task;
	case LOCKMOD_TYPE_RWSEM_READ:
		/* Readers wake readers if hundreds were queued, and put the first in the lock. */
		return lm_owner_hint(type, seen->lock, &certain) != seen->task;
	default:
		return type == LOCKMOD_TYPE_RT_READ;
	}
}

/* Interrupts are off. */
void lm_waking_find_release(struct task_struct *woken)
{
	struct lm_wait_snapshot seen;
	struct lm_wait *wait;
	struct lm_update up;
	unsigned int cursor;
	bool released;
	u32 handle;

	lm_for_each_wait_of(wait, woken, cursor) {
		if (!lm_wait_read(wait, &seen) || seen.task != woken)
			continue;
		handle = lm_release_wanted(seen.lock);
		if (!handle || is_out_of_turn(&seen))
			continue;
		up = lm_update_begin();
		if (!up.cpu)
			return;
		lm_unwind(up.cpu, up.buffer, &up.cpu->stack);
		released = cut_at_release(&up.cpu->stack, seen.traits.type);
		/*
		 * An interrupt can give a semaphore back, and says nothing of whose it was.
		 * Nor is a reader's turn certain: its name may be left from an earlier hold.
		 */
		if (released && in_task() && seen.traits.type != LOCKMOD_TYPE_RWSEM_READ)
			lm_release_report(handle, &up.cpu->stack);
		else if (released)
			lm_release_cancel(handle);
		lm_update_end(up);
	}
}
