/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which sleeps block a task, as opposed to leaving it idle. Any context.
 *
 * The state settles that for all but the interruptible ones. Most of those are idle, and the
 * rest are told by the function that called the scheduler, which has LM_ROLE_BLOCKS.
 */
#ifndef LM_BLOCKING_H
#define LM_BLOCKING_H

#include "compat.h"
#include "lockmod.h"

/* The furthest that such a function is from a probe. */
#define LM_SITE_REACH 6

/* Whether a sleep of @task in @state blocks it, wherever that is. */
static __always_inline bool lm_state_blocks(struct task_struct *task, unsigned int state)
{
	if (state & TASK_INTERRUPTIBLE)
		return READ_ONCE(task->flags) & (PF_EXITING | PF_DUMPCORE) || lm_task_frozen(task, state);
	/* So waits the init of a pid namespace for the rest of it. */
	if (state & TASK_NOLOAD)
		return READ_ONCE(task->flags) & PF_EXITING;
	return state & (TASK_UNINTERRUPTIBLE | TASK_FROZEN);
}

/* Of a sleep that blocks. */
static inline enum lockmod_sleep_kind lm_sleep_kind(struct task_struct *task, unsigned int state)
{
	if (lm_task_frozen(task, state))
		return LOCKMOD_SLEEP_FROZEN;
	return state & (TASK_INTERRUPTIBLE | TASK_NOLOAD) ? LOCKMOD_SLEEP_INTERRUPTIBLE :
							    LOCKMOD_SLEEP_UNINTERRUPTIBLE;
}

#endif
