/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LM_BLAME_H
#define LM_BLAME_H

#include <linux/types.h>

struct lm_table;
struct lm_wait;

#define LM_UNWINDS_PER_TICK	12

/* One run of the sampler's timer, inside an update. */
struct lm_tick {
	struct lm_table *table;	/* the shared one in use */
	u64 now;
	u64 round;		/* how long it takes to visit every wait once */
	u64 usual_round;	/* the most that it takes unless the timer is late */
	unsigned int unwound;	/* sleeping holders */
	bool deferred;		/* some charges still await a stack */
};

void lm_blame_start(struct lm_tick *tick, struct lm_table *table);
bool lm_blame_visit(struct lm_tick *tick, struct lm_wait *wait);
void lm_blame_finish(struct lm_tick *tick);

void lm_blame_end(struct lm_table *table, struct lm_wait *wait, bool acquired);
void lm_blame_collect(struct lm_table *table);

#endif
