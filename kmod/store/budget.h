/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The detail tier: which waits a CPU describes.
 *
 * It describes them all until it is a second ahead of detail_hz. That is a storm, in which
 * it describes one wait in every so many, at random. Each caller in each thread has a
 * countdown of its own, so the frequent ones cannot hide the rare ones. A countdown is set
 * to take about one sample in each quantum of waiting, and the further the CPU is over its
 * budget, the longer the quantum. A sample's weight is fixed before its wait begins, so
 * weighted sums of samples are unbiased.
 *
 * All of this runs in an update that is not nested.
 */
#ifndef LM_BUDGET_H
#define LM_BUDGET_H

#include <linux/ktime.h>

#include "store/table.h"

#define LM_COUNTDOWN_BITS 7

/* A token bucket. */
struct lm_rate {
	u64 paid_at;	/* when it will be full again */
};

struct lm_countdown {
	int left;	/* waits before the next sample */
	u32 weight;	/* that sample's */
	u64 typical;	/* length of the waits that were sampled */
};

struct lm_budget {
	bool storm;
	u64 now;		/* when it last looked at the clock */
	u64 generation;		/* of the table in use when the countdowns last started */
	struct lm_rate detail, names;
	struct lm_countdown countdowns[BIT(LM_COUNTDOWN_BITS)];
};

/* Takes @cost of the bucket, unless @depth of it is gone. Both are times. */
static inline bool lm_rate_take(struct lm_rate *rate, u64 now, u64 cost, u64 depth)
{
	if (lm_elapsed(now, rate->paid_at) >= depth)
		return false;
	rate->paid_at = max(rate->paid_at, now) + cost;
	return true;
}

/* Any context. Good enough to keep samples out of step with a workload. */
static inline u64 lm_random_below(u64 limit)
{
	return mul_u64_u64_shr(lm_mix(ktime_get_mono_fast_ns(), 0), limit, 64);
}

/* @site is a digest of the caller and the thread. */
static __always_inline unsigned int lm_countdown_of(u64 site)
{
	return site >> (64 - LM_COUNTDOWN_BITS);
}

/* Whether the lock of a wait that is not described may be searched for its name. */
static inline bool lm_budget_may_name(struct lm_budget *budget)
{
	return lm_rate_take(&budget->names, budget->now, 2 * lm_params.detail_ns, NSEC_PER_SEC);
}

bool lm_budget_review(struct lm_budget *budget, struct lm_table *table);
u32 lm_budget_take_sample(struct lm_budget *budget, struct lm_countdown *countdown);

/*
 * Returns whether the wait that begins now is described outright, and if so pays for it. A storm
 * is reviewed only at a sample or in a new window. @site is 0 if it is not known.
 */
static inline bool lm_budget_describes(struct lm_budget *budget, struct lm_table *table, u64 site)
{
	if (site && budget->generation == table->generation &&
	    budget->countdowns[lm_countdown_of(site)].left > 0)
		return false;
	return lm_budget_review(budget, table);
}

/* Counts a wait that is not described outright. Returns its weight if it is a sample, or else 0. */
static inline u32 lm_budget_sample(struct lm_budget *budget, unsigned int index)
{
	struct lm_countdown *countdown = &budget->countdowns[index];

	if (countdown->left <= 0)
		return lm_budget_take_sample(budget, countdown);
	countdown->left--;
	return 0;
}

void lm_budget_sampled(struct lm_budget *budget, unsigned int countdown, u64 time);

#endif
