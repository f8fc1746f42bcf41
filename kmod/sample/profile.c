// SPDX-License-Identifier: GPL-2.0
#include "lib/code.h"
#include "sample/profile.h"

void lm_profile_reset(struct lm_profile *profile)
{
	memset(profile, 0, offsetof(struct lm_profile, stack));
	lm_stack_seal(&profile->stack, 0);
}

/* @stack may be NULL or empty. */
void lm_profile_add(struct lm_profile *profile, const struct lm_stack *stack, u64 time)
{
	unsigned int slot = 0, i;

	if (!stack || !stack->rec.digest)
		return;
	for (i = 0; i < LM_PROFILE_STACKS && profile->seen[i].digest != stack->rec.digest; i++)
		if (profile->seen[i].time < profile->seen[slot].time)
			slot = i;
	if (i == LM_PROFILE_STACKS) {
		i = slot;
		profile->seen[i].digest = stack->rec.digest;
		profile->seen[i].time = 0;
	}
	profile->seen[i].time += time;
	if (profile->seen[i].time > profile->time) {
		profile->time = profile->seen[i].time;
		profile->code_generation = READ_ONCE(lm_code_generation);
		lm_stack_copy(&profile->stack, stack);
	}
}

void lm_profile_add_state(struct lm_profile *profile, const struct lm_sched *sched, u64 time)
{
	profile->states[sched->run_state] += time;
	if (profile->states[sched->run_state] >= profile->states[profile->sched.run_state])
		profile->sched = *sched;
}

/* NULL if there is none, or if its addresses may have changed their meaning. */
const struct lm_stack *lm_profile_stack(const struct lm_profile *profile)
{
	return profile->time && profile->code_generation == READ_ONCE(lm_code_generation) ?
	       &profile->stack : NULL;
}
