/* SPDX-License-Identifier: GPL-2.0 */
/* Sums and distributions of waits. */
#ifndef LOCKMOD_STATS_H
#define LOCKMOD_STATS_H

#include "model/model.h"

static inline bool stats_empty(const struct stats *stats)
{
	return !stats->count && !stats->time;
}

/* The samples that hold_time is the sum over. */
static inline uint64_t stats_hold_samples(const struct stats *stats)
{
	return stats->hold_samples ?: stats->hold_time ? stats->samples : 0;
}

void stats_add(struct stats *sum, const struct stats *stats);

struct stats_part {
	const struct stats *sample;	/* weighted, and with no histogram */
	struct stats stats;		/* the result */

	/* Private. */
	double weight;
	uint64_t got, limit, count_left, time_left;
};

/*
 * Divides @whole among @parts in proportion to their samples, so that stats_add() gives it back
 * exactly. Aborts go by count, since samples have none. There is one more part than @nr_samples,
 * which gets the fraction @rest.
 */
void stats_split(const struct stats *whole, struct stats_part *parts, size_t nr_samples, double rest);

/* Interpolates within a bucket, and stays between min and max. */
uint64_t stats_percentile(const struct stats *stats, unsigned int percent);

unsigned int bucket_of(uint64_t ns);

/* A bucket holds the waits from its start up to, but not including, its end. */
uint64_t bucket_start(unsigned int bucket);
uint64_t bucket_end(unsigned int bucket);

#endif
