// SPDX-License-Identifier: GPL-2.0
/* Divides the statistics of some waits among samples of them, so that nothing is lost to rounding. */
#include "model/stats.h"

static uint64_t rounded(long double value, uint64_t limit)
{
	return value + 0.5L < limit ? (uint64_t)(value + 0.5L) : limit;
}

/*
 * Adds @amount to what the parts have got, by their weights and up to their limits. What those
 * with a weight cannot take goes wherever there is room.
 */
static void apportion(struct stats_part *parts, size_t nr, uint64_t amount)
{
	while (amount) {
		long double total = 0, sum = 0;
		uint64_t offered = 0, left = amount;

		array_for_each(part, parts, nr) {
			if (part->got >= part->limit || part->weight < 0)
				part->weight = 0;
			total += part->weight;
		}
		for (size_t i = total ? nr : 0; i < nr; i++) {
			parts[i].weight = sub_sat(parts[i].limit, parts[i].got);
			total += parts[i].weight;
		}
		if (!total)
			return;
		array_for_each(part, parts, nr) {
			uint64_t due, taken;

			sum += part->weight;
			due = rounded(sum / total * amount, amount);
			taken = min_u64(due - offered, sub_sat(part->limit, part->got));
			offered = due;
			part->got += taken;
			left -= taken;
		}
		amount = left;
	}
}

/* Makes the weights, which are the samples' own, into fractions; the last part gets @rest. */
static void normalize(struct stats_part *parts, size_t nr, double rest)
{
	double total = 0;

	array_for_each(part, parts, nr - 1)
		total += part->weight;
	array_for_each(part, parts, nr - 1)
		part->weight = total ? part->weight / total * (1 - rest) : 0;
	parts[nr - 1].weight = rest;
}

/* Sets .got in proportion to the samples' @member. */
#define split_by(parts, nr, member, rest, most, amount) do {		\
	array_for_each(part, parts, nr) {				\
		part->weight = part->sample->member;			\
		part->limit = (most);					\
		part->got = 0;						\
	}								\
	normalize(parts, nr, rest);					\
	apportion(parts, nr, amount);					\
} while (0)

/* If there are enough, each part gets a wait, without which it could have no time. */
static void split_count(struct stats_part *parts, size_t nr, uint64_t count, double rest)
{
	uint64_t reserved = rest > 0;
	bool enough = count - reserved >= nr - 1;

	array_for_each(part, parts, nr)
		part->weight = part->sample->count ?: 1;
	normalize(parts, nr, rest);
	array_for_each(part, parts, nr) {
		part->got = part < parts + nr - 1 ? enough : reserved;
		part->limit = part->weight ? count : 0;
		part->weight = part->weight * count - part->got;
	}
	apportion(parts, nr, count - reserved - (enough ? nr - 1 : 0));
	array_for_each(part, parts, nr)
		part->stats.count = part->got;
}

/*
 * Samples have no histogram. From the longest waits down, each bucket goes to the parts that have
 * most time left to account for, and seldom to one whose samples were all much shorter.
 */
static void split_histogram(struct stats_part *parts, size_t nr, const struct stats *whole)
{
	array_for_each(part, parts, nr) {
		part->count_left = part->stats.count;
		part->time_left = part->stats.time;
	}
	for (unsigned int bucket = LOCKMOD_NR_BUCKETS; bucket--;) {
		uint64_t low = max_u64(bucket_start(bucket), whole->min);
		uint64_t high = min_u64(bucket_end(bucket) - 1, whole->max);

		if (!whole->buckets[bucket])
			continue;
		array_for_each(part, parts, nr) {
			uint64_t beyond = sub_sat(bucket, bucket_of(part->sample->max));

			part->weight = (part->time_left + 1.0) / (UINT64_C(1) << min_u64(4 * beyond, 60));
			part->limit = part->count_left;
			part->got = 0;
		}
		apportion(parts, nr, whole->buckets[bucket]);
		array_for_each(part, parts, nr) {
			if (!part->got)
				continue;
			part->stats.buckets[bucket] = part->got;
			part->stats.min = min_u64(part->stats.min, high);
			part->stats.max = max_u64(part->stats.max, low);
			part->count_left -= part->got;
			part->time_left -= rounded((low / 2.0L + high / 2.0L) * part->got, part->time_left);
		}
	}
}

/* The true extremes were seldom sampled, and go to the parts that come nearest to them. */
static void split_extremes(struct stats_part *parts, size_t nr, const struct stats *whole)
{
	struct stats *shortest = NULL, *longest = NULL;

	array_for_each(part, parts, nr) {
		struct stats *stats = &part->stats;

		if (!stats->count)
			continue;
		stats->min = max_u64(stats->min, whole->min);
		stats->max = max_u64(stats->max, stats->time / stats->count);
		stats->max = min_u64(stats->max, whole->max);
		if (!shortest || stats->min < shortest->min)
			shortest = stats;
		if (!longest || stats->max > longest->max)
			longest = stats;
	}
	if (longest) {
		shortest->min = whole->min;
		longest->max = whole->max;
	}
}

void stats_split(const struct stats *whole, struct stats_part *parts, size_t nr_samples, double rest)
{
	size_t nr = nr_samples + 1;

	array_for_each(part, parts, nr_samples)
		part->stats = (struct stats){ .min = part->sample->min, .max = part->sample->max };
	parts[nr_samples] = (struct stats_part){ whole, { .min = whole->min, .max = whole->max } };
	if (!whole->count || rest >= 1) {
		parts[nr_samples].stats = *whole;
		return;
	}

	split_count(parts, nr, whole->count, rest);
	split_by(parts, nr, time, rest,
		 rounded((long double)part->stats.count * whole->max, whole->time), whole->time);
	array_for_each(part, parts, nr)
		part->stats.time = part->got;
	split_by(parts, nr, spin, rest, part->stats.time, whole->spin);
	array_for_each(part, parts, nr)
		part->stats.spin = part->got;
	split_by(parts, nr, count, rest, part->stats.count, whole->aborted);
	array_for_each(part, parts, nr)
		part->stats.aborted = part->got;
	split_histogram(parts, nr, whole);
	split_extremes(parts, nr, whole);
}
