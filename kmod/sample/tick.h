/* SPDX-License-Identifier: GPL-2.0 */
/* One tick of the sampler, and the budget of its present piece. */
#ifndef LM_TICK_H
#define LM_TICK_H

#include <linux/types.h>

struct lm_table;

/* Roughly, in instructions. */
enum lm_cost {
	LM_COST_SLOT	= 60,		/* to pass a slot */
	LM_COST_HOLD	= 120,		/* to weigh an earlier hold */
	LM_COST_SEARCH	= 400,		/* to find the next one */
	LM_COST_VISIT	= 500,		/* to read an open wait */
	LM_COST_LOOK	= 2200,		/* at a lock's owner */
	LM_COST_IPI	= 800,		/* to send one, or take its answer */
	LM_COST_RECORD	= 1500,		/* to describe a task, or charge a row */
	LM_COST_NAME	= 10000,	/* to search for a lock's object */
	LM_COST_UNWIND	= 12000,
	LM_COST_PIECE	= 4000,		/* past this, a piece starts no further visit */
};

struct lm_tick {
	struct lm_table *table;	/* the shared one in use */
	u64 start;		/* of the tick */
	u64 now;		/* the start of the piece */
	u64 usual_round;	/* the most that a round of the busy slots takes, unless it is late */
	unsigned int round;	/* the serial of that round */
	unsigned int spent;	/* by the piece */
	unsigned int spent_elsewhere;	/* on the stacks that it asks for */
	bool loaded;		/* the busy slots are taking too long */
};

static inline bool lm_piece_is_full(const struct lm_tick *tick)
{
	return tick->spent >= LM_COST_PIECE;
}

/*
 * A visit that has begun stops only for this. The wait is sampled when the visit goes on, and
 * how late that is should not depend on what the slot held.
 */
static inline bool lm_piece_is_overfull(const struct lm_tick *tick)
{
	return tick->spent >= 2 * LM_COST_PIECE;
}

#endif
