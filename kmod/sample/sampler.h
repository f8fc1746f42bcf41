/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LM_SAMPLER_H
#define LM_SAMPLER_H

#include <linux/bitops.h>
#include <linux/ktime.h>

#include "store/budget.h"

/* The slots of the open waits are watched in groups of this many. */
#define LM_SLOTS_PER_GROUP 64

extern unsigned long *lm_watched;

void __lm_sampler_watch(unsigned int group);

/* Probe context: @slot was just claimed, with a full barrier. */
static inline void lm_sampler_watch(unsigned int slot)
{
	if (!test_bit(slot / LM_SLOTS_PER_GROUP, lm_watched))
		__lm_sampler_watch(slot / LM_SLOTS_PER_GROUP);
}

static inline u64 lm_jitter(u64 mean)
{
	return mean / 2 + lm_random_below(mean);
}

int lm_sampler_init(void);
void lm_sampler_stop(void);
void lm_sampler_uninit(void);

#endif
