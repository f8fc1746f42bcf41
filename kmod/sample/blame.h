/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LM_BLAME_H
#define LM_BLAME_H

#include "sample/tick.h"
#include "store/waits.h"

struct lm_detail;

/* What a slot needs after a visit. */
enum lm_visit {
	LM_VISIT_UNFINISHED,	/* the next piece must come back to it */
	LM_VISIT_EMPTY,
	LM_VISIT_OFTEN,		/* in every round */
	LM_VISIT_SELDOM,	/* other waits see to it that its lock is looked at */
	LM_VISIT_AT_END,
};

/* Covers all of the sampler's state. The timer and the drain only ever try to take it. */
extern raw_spinlock_t lm_sampler_lock;

/* For the sampler's timer, under that lock. */
enum lm_visit lm_blame_visit(struct lm_tick *tick, struct lm_wait *wait, u64 unseen);

/* Probe context: current has closed @wait. Few have been visited, and the rest need nothing. */
static __always_inline bool lm_blame_has_visited(struct lm_wait *wait)
{
	return READ_ONCE(wait->visited) == wait->seq - 1;
}

void lm_blame_end(struct lm_wait *wait, u64 now, bool acquired);
bool lm_blame_main_holder(struct lm_wait *wait, struct lm_detail *detail);

bool lm_blame_collect(struct lm_table *table, u64 patience);

int lm_blame_init(void);
void lm_blame_uninit(void);

#endif
