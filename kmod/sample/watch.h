/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The locks that tasks are waiting for. One look at a lock's owner serves its whole queue, and
 * adds to the lock's history of holds. A lock is looked at only through a wait that is open,
 * since that is what keeps it in being.
 */
#ifndef LM_WATCH_H
#define LM_WATCH_H

#include "sample/holds.h"
#include "sample/tick.h"
#include "store/waits.h"

#define LM_LONGEST_HOLDS 4

struct lm_watch {
	unsigned long lock;
	u64 looked;
	/* Handles of holds. A stall chooses among those that are kept. */
	unsigned long awaited;
	union {
		struct {
			unsigned long latest, previous, longest[LM_LONGEST_HOLDS];
		};
		unsigned long kept[2 + LM_LONGEST_HOLDS];
	};

	/* The oldest wait that is known. While it is open, the looks are of one queue. */
	struct lm_wait *oldest;
	u64 oldest_start;
	unsigned int oldest_seq;

	unsigned int round, visits;	/* the latest round that visited it, and how often */
	bool orphaned;			/* the owner is no longer the holder */
	unsigned long owner;		/* as the lock has it; only compared */
	u64 owner_start;		/* of the task that was seen there, or 0 */
};

/* For the sampler. */
struct lm_watch *lm_watch_look(struct lm_tick *tick, struct lm_wait *wait,
			       const struct lm_wait_snapshot *seen, u64 since);
u64 lm_watch_settled(struct lm_watch *watch, u64 wanted);

/* Any context. */
struct lm_watch *lm_watch_find(unsigned long lock);
unsigned long lm_watch_release(unsigned long lock);
bool lm_watch_orphaned(const struct lm_wait_snapshot *seen);
bool lm_watch_main_holder(struct lm_detail *detail, u64 least);

int lm_watches_init(void);
void lm_watches_uninit(void);

#endif
