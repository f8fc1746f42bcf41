/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LM_DRAIN_H
#define LM_DRAIN_H

#include "history.h"

/* Everything that has been drained since the load, under lm_mutex. */
struct lm_lifetime {
	struct lm_span span;
	struct lm_tally totals[LOCKMOD_NR_TYPES];
};

extern struct lm_lifetime lm_lifetime;
extern bool lm_drain_hurried;

void __lm_drain_hurry(void);

/* Any context: a table is filling up. */
static inline void lm_drain_hurry(void)
{
	if (!READ_ONCE(lm_drain_hurried))
		__lm_drain_hurry();
}

bool lm_drain(void);
bool lm_drain_since(u64 time);

int lm_drain_init(void);
void lm_drain_uninit(void);

#endif
