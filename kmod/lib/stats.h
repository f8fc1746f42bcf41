/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LM_STATS_H
#define LM_STATS_H

#include <linux/bitops.h>
#include <linux/minmax.h>
#include <linux/types.h>

#include "lockmod_kinds.h"

struct lm_stats {
	u64 count, time, min, max, spin;
	union {
		u64 aborted;
		u64 samples;	/* in blame rows */
	};
};

#define LM_STATS_EMPTY ((struct lm_stats){ .min = U64_MAX })

struct lm_tally {
	struct lm_stats stats;
	u64 hold_time, hold_max;	/* of blame */
	u64 buckets[LOCKMOD_NR_BUCKETS];
};

static __always_inline unsigned long lm_bucket(u64 ns)
{
	const unsigned int shift = LOCKMOD_BUCKET_SHIFT - 1;

	return __fls(min(ns, BIT_ULL(shift + LOCKMOD_NR_BUCKETS - 1)) | BIT(shift)) - shift;
}

static __always_inline void lm_stats_add(struct lm_stats *stats, u64 time)
{
	stats->count++;
	stats->time += time;
	if (unlikely(time < stats->min))
		stats->min = time;
	if (unlikely(time > stats->max))
		stats->max = time;
}

static inline bool lm_stats_empty(const struct lm_stats *stats)
{
	return !stats->count && !stats->time;
}

/* Whether min and max alone tell which bucket each wait is in. */
static inline bool lm_stats_imply_buckets(const struct lm_stats *stats)
{
	return stats->count <= 2 || lm_bucket(stats->min) == lm_bucket(stats->max);
}

static inline u64 lm_add_saturating(u64 a, u64 b)
{
	return a + b < a ? U64_MAX : a + b;
}

void lm_stats_merge(struct lm_stats *into, const struct lm_stats *from);
void lm_stats_spread(const struct lm_stats *stats, u64 *buckets);
void lm_tally_merge(struct lm_tally *into, const struct lm_tally *from);

#endif
