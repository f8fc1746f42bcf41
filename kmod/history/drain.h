/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LM_DRAIN_H
#define LM_DRAIN_H

#include "history/history.h"

/* Everything that has been drained since the load. */
struct lm_lifetime {
	struct lm_span span;
	struct lm_tally totals[LOCKMOD_NR_TYPES];
};

/* As of the last drain. This does not wait for one that is under way. */
void lm_lifetime_read(struct lm_lifetime *copy);

bool lm_drain(void);
bool lm_drain_since(u64 time);

int lm_drain_init(void);
void lm_drain_uninit(void);

#endif
