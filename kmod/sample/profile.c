// SPDX-License-Identifier: GPL-2.0
#include "sample/profile.h"

void lm_profile_forget_stacks(struct lm_profile *profile)
{
	memset(profile->seen, 0, sizeof(profile->seen));
	profile->time = 0;
}

void lm_profile_reset(struct lm_profile *profile)
{
	memset(profile, 0, offsetof(struct lm_profile, stack));
}

/* @stack may be empty. */
void lm_profile_add(struct lm_profile *profile, const struct lm_stack *stack, u64 time)
{
	unsigned int slot = 0, i;

	if (!stack->rec.digest)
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
	if (profile->seen[i].time <= profile->time)
		return;
	profile->time = profile->seen[i].time;
	if (profile->stack->rec.digest != stack->rec.digest)
		lm_stack_copy(profile->stack, stack);
}

void lm_profile_add_state(struct lm_profile *profile, const struct lm_sched *sched, u64 time)
{
	profile->states[sched->run_state] += time;
	if (profile->states[sched->run_state] >= profile->states[profile->sched.run_state])
		profile->sched = *sched;
}
