// SPDX-License-Identifier: GPL-2.0
#include "model/stats.h"

void stats_add(struct stats *sum, const struct stats *stats)
{
	if (stats_empty(stats))
		return;
	sum->min = stats_empty(sum) ? stats->min : min_u64(sum->min, stats->min);
	sum->max = max_u64(sum->max, stats->max);
	sum->count = add_sat(sum->count, stats->count);
	sum->time = add_sat(sum->time, stats->time);
	sum->spin = add_sat(sum->spin, stats->spin);
	sum->aborted = add_sat(sum->aborted, stats->aborted);
	sum->hold_samples = add_sat(stats_hold_samples(sum), stats_hold_samples(stats));
	sum->samples = add_sat(sum->samples, stats->samples);
	sum->hold_time = add_sat(sum->hold_time, stats->hold_time);
	sum->hold_max = max_u64(sum->hold_max, stats->hold_max);
	for (int i = 0; i < LOCKMOD_NR_BUCKETS; i++)
		sum->buckets[i] = add_sat(sum->buckets[i], stats->buckets[i]);
}

uint64_t stats_percentile(const struct stats *stats, unsigned int percent)
{
	uint64_t total = 0, rank;

	for (int i = 0; i < LOCKMOD_NR_BUCKETS; i++)
		total = add_sat(total, stats->buckets[i]);
	rank = total / 100 * percent + (total % 100 * percent + 99) / 100;
	if (rank >= total)
		return stats->max;

	for (int i = 0; i < LOCKMOD_NR_BUCKETS; i++) {
		uint64_t low = min_u64(max_u64(bucket_start(i), stats->min), stats->max);
		uint64_t width = sub_sat(min_u64(bucket_end(i), stats->max), low);

		if (rank && rank <= stats->buckets[i])
			return low + (uint64_t)((rank - 0.5L) / stats->buckets[i] * width);
		rank = sub_sat(rank, stats->buckets[i]);
	}
	return stats->min;
}

unsigned int bucket_of(uint64_t ns)
{
	uint64_t steps = ns >> LOCKMOD_BUCKET_SHIFT;

	return steps ? min_u64(64 - __builtin_clzll(steps), LOCKMOD_NR_BUCKETS - 1) : 0;
}

uint64_t bucket_start(unsigned int bucket)
{
	return bucket ? bucket_end(bucket - 1) : 0;
}

uint64_t bucket_end(unsigned int bucket)
{
	if (bucket >= LOCKMOD_NR_BUCKETS - 1)
		return UINT64_MAX;
	return UINT64_C(1) << (LOCKMOD_BUCKET_SHIFT + bucket);
}
