/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LM_SAMPLER_H
#define LM_SAMPLER_H

#include <linux/bitops.h>

/* The slots of the open waits are watched in groups of this many. */
#define LM_SLOTS_PER_GROUP 64

extern unsigned long *lm_watched;

void __lm_sampler_watch(unsigned int group);

/* Probe context: @slot was just claimed, with a full barrier, for a lock with an owner. */
static inline void lm_sampler_watch(unsigned int slot)
{
	if (!test_bit(slot / LM_SLOTS_PER_GROUP, lm_watched))
		__lm_sampler_watch(slot / LM_SLOTS_PER_GROUP);
}

int lm_sampler_init(void);
void lm_sampler_uninit(void);

#endif
