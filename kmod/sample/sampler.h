/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LM_SAMPLER_H
#define LM_SAMPLER_H

#include "store/waits.h"

void __lm_sampler_watch(struct lm_wait *wait);

/*
 * Probe context: the wait's slot has just been claimed, with a full barrier, or a wait that the
 * sampler has visited has ended. A slot that is in steady use stays watched.
 */
static __always_inline void lm_sampler_watch(struct lm_wait *wait)
{
	if (unlikely(!READ_ONCE(wait->watched)))
		__lm_sampler_watch(wait);
}

static inline u64 lm_jitter(u64 mean)
{
	return mean / 2 + lm_random_below(mean);
}

int lm_sampler_init(void);
void lm_sampler_stop(void);
void lm_sampler_uninit(void);

#endif
