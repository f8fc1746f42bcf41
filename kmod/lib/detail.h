/* SPDX-License-Identifier: GPL-2.0 */
/* One wait, described in full. */
#ifndef LM_DETAIL_H
#define LM_DETAIL_H

#include "lib/record.h"

#define LM_SITE_FRAMES 10

struct lm_sched {
	u8 run_state, policy, prio;
	u32 cpu;
};

struct lm_holder {
	u8 reason, evidence;
	bool has_thread;		/* it is the holder or, in a handover, the next */
	u8 site_depth;
	struct lm_sched sched;
	u64 time;			/* of a stall, spent behind it */
	u64 stack_time;			/* and with it in this stack */
	struct lm_thread thread;
	unsigned long site[LM_SITE_FRAMES];	/* where it took the lock or let it go */
	struct lm_stack stack;
};

struct lm_detail {
	u64 serial, start, end, wall;
	unsigned long lock, switches;
	union lm_traits traits;
	bool aborted, before_load;
	bool asleep;				/* not as for PREEMPT_RT's spinlock or rwlock */
	bool killable;
	u8 sleep_kind;
	u32 disk;				/* of a sleep */
	char state, holder_state;
	struct lm_sched sched;
	struct lm_object object;		/* its size is 0 if there is none */
	struct lm_thread thread;
	struct lm_process process;
	struct lm_stack stack;
	struct lm_process holder_process;	/* its size is 0 if it is not known */
	struct lm_holder holder;
};

/* Leaves nothing known but @reason. */
static inline void lm_holder_init(struct lm_holder *holder, enum lockmod_reason reason)
{
	memset(holder, 0, offsetof(struct lm_holder, site));
	holder->reason = reason;
	lm_stack_seal(&holder->stack, 0);
}

/* @thread may be NULL. */
static inline void lm_holder_set_thread(struct lm_holder *holder, const struct lm_thread *thread)
{
	holder->has_thread = thread;
	if (thread)
		holder->thread = *thread;
}

/* @site may be NULL. */
static inline void lm_holder_set_site(struct lm_holder *holder, const struct lm_stack *site)
{
	holder->site_depth = site ? min_t(unsigned int, lm_stack_depth(site), LM_SITE_FRAMES) : 0;
	if (site)
		memcpy(holder->site, site->ips, holder->site_depth * sizeof(holder->site[0]));
}

#endif
