/* SPDX-License-Identifier: GPL-2.0 */
/* Finds a task that must get on for a blocked sleep to end. Process context. */
#ifndef LM_BLOCKERS_H
#define LM_BLOCKERS_H

#include "lib/detail.h"
#include "lib/target.h"

#define LM_BLOCKER_SEARCHES 16

/* One reply's searches of all tasks, which the sleepers of one hang share. It starts as zeroes. */
struct lm_blockers {
	unsigned int nr;
	struct lm_blocker_search {
		unsigned long key;
		pid_t tid;	/* 0 if nobody was found */
	} searches[LM_BLOCKER_SEARCHES];
};

/* Sets the holder in @detail, which describes @sleeper waiting for @target, if there is one. */
void lm_blockers_find(struct lm_blockers *blockers, struct task_struct *sleeper,
		      const struct lm_target *target, struct lm_detail *detail, struct lm_raw_stack *raw);

#endif
