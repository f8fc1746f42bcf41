/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LM_DRAIN_H
#define LM_DRAIN_H

#include "history/history.h"

/* Everything that has been drained since the load, under lm_mutex. */
struct lm_lifetime {
	struct lm_span span;
	struct lm_tally totals[LOCKMOD_NR_TYPES];
};

extern struct lm_lifetime lm_lifetime;

bool lm_drain(void);
bool lm_drain_since(u64 time);

int lm_drain_init(void);
void lm_drain_uninit(void);

#endif
