/* SPDX-License-Identifier: GPL-2.0 */
/* The stack and the state in which one holder has been seen for longest. For the sampler's timer. */
#ifndef LM_PROFILE_H
#define LM_PROFILE_H

#include "lib/detail.h"

#define LM_PROFILE_STACKS 4

struct lm_profile {
	/* A new stack takes the place of the lightest, so each time is a lower bound. */
	struct {
		u64 digest, time;
	} seen[LM_PROFILE_STACKS];
	u64 time;			/* in the stack below */
	u64 states[LOCKMOD_NR_RUN_STATES];
	struct lm_sched sched;		/* the latest in the state with the most time */
	struct lm_stack *stack;
};

void lm_profile_forget_stacks(struct lm_profile *profile);
void lm_profile_reset(struct lm_profile *profile);
void lm_profile_add(struct lm_profile *profile, const struct lm_stack *stack, u64 time);
void lm_profile_add_state(struct lm_profile *profile, const struct lm_sched *sched, u64 time);

#endif
