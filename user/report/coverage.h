/* SPDX-License-Identifier: GPL-2.0 */
/* Where and when the batches of a report came from. */
#ifndef LOCKMOD_COVERAGE_H
#define LOCKMOD_COVERAGE_H

#include "model/model.h"

/* A time that windows cover without a break. */
struct stretch {
	const char *host;
	const char *boot;		/* see origin_boot() */
	uint64_t start, end;		/* monotonic */
	uint64_t start_wall, end_wall;
};

/* The times between the first window and the last that were not recorded, earliest first. */
struct gaps {
	struct gap {
		const char *host;	/* NULL between the records of different hosts */
		uint64_t start, end;	/* wall */
		uint64_t length;	/* less any step of the clock within a boot */
	} *all;
	size_t nr;
	uint64_t length;		/* of all */
};

/* Begins as all zeroes. */
struct coverage {
	const struct origin **origins;
	size_t nr_origins;
	unsigned int blind_spots;	/* of any of them */
	bool has_span;
	uint64_t start, end;		/* wall */
	struct wait_serials serials[NR_WAIT_CLASSES]; /* over all its snapshots */
	bool sleeps_unknown;		/* some snapshot could not have any */
	uint64_t untimed;		/* sleeps that are in no row; some may be from before its time */

	/* Private. */
	struct stretch *stretches;
	size_t nr_stretches;
};

void coverage_add(struct coverage *coverage, const struct batch *batch);
bool coverage_has_many_hosts(const struct coverage *coverage);

/* Its one host, or "several hosts"; may be empty. */
const char *coverage_host(const struct coverage *coverage);

/* From the first window to the last. Within one boot, a step of the clock does not count. */
uint64_t coverage_span(const struct coverage *coverage);

/*
 * What a total is divided by to give a rate: the time that the windows cover, which
 * unlike the span leaves out gaps and steps of the clock. For several hosts, their mean.
 */
uint64_t coverage_time(const struct coverage *coverage);

struct gaps coverage_gaps(struct arena *arena, const struct coverage *coverage);

void coverage_free(struct coverage *coverage);

#endif
