// SPDX-License-Identifier: GPL-2.0
/* Arithmetic on the statistics of a set of waits. */
#include <linux/limits.h>

#include "lib/stats.h"

void lm_stats_merge(struct lm_stats *into, const struct lm_stats *from)
{
	into->count += from->count;
	into->time = lm_add_saturating(into->time, from->time);
	into->min = min(into->min, from->min);
	into->max = max(into->max, from->max);
	into->spin = lm_add_saturating(into->spin, from->spin);
	into->aborted += from->aborted;
}

/*
 * Adds waits that have no histogram to @buckets: the shortest, the longest, and the
 * rest at their mean. That is exact if lm_stats_imply_buckets().
 */
void lm_stats_spread(const struct lm_stats *stats, u64 *buckets)
{
	u64 mean;

	if (stats->count >= 1)
		buckets[lm_bucket(stats->min)]++;
	if (stats->count >= 2)
		buckets[lm_bucket(stats->max)]++;
	if (stats->count <= 2)
		return;
	mean = (stats->time - stats->min - stats->max) / (stats->count - 2);
	buckets[lm_bucket(clamp(mean, stats->min, stats->max))] += stats->count - 2;
}

void lm_tally_merge(struct lm_tally *into, const struct lm_tally *from)
{
	unsigned int i;

	lm_stats_merge(&into->stats, &from->stats);
	for (i = 0; i < LOCKMOD_NR_BUCKETS; i++)
		into->buckets[i] += from->buckets[i];
}
