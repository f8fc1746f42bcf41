/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which sleeps block a task, as opposed to leaving it idle. Any context.
 *
 * The state settles that for all but the interruptible ones. Most of those are idle, and the
 * rest are told by the function that called the scheduler.
 */
#ifndef LM_BLOCKING_H
#define LM_BLOCKING_H

#include <linux/hash.h>

#include "compat.h"
#include "lockmod.h"

/* The furthest that such a function is from a probe. */
#define LM_SITE_REACH	6
#define LM_SITE_BITS	10

/* What a return address on a sleeper's stack says. */
enum lm_site {
	LM_SITE_SCHEDULER,	/* ask the next frame */
	LM_SITE_IDLES,
	LM_SITE_BLOCKS,
};

/* An address above its enum lm_site, in one word. */
extern unsigned long lm_sites[BIT(LM_SITE_BITS)];

enum lm_site lm_site_look_up(unsigned long ip);
/* Forgets the sites of all modules, for code that is about to come or go. */
void lm_sites_flush(void);

static __always_inline enum lm_site lm_site_of(unsigned long ip)
{
	unsigned long site = READ_ONCE(lm_sites[hash_32(ip, LM_SITE_BITS)]) ^ ip << 2;

	return likely(site <= LM_SITE_BLOCKS) ? site : lm_site_look_up(ip);
}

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
