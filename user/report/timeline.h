/* SPDX-License-Identifier: GPL-2.0 */
/* When the waiting happened, by type of lock. */
#ifndef LOCKMOD_TIMELINE_H
#define LOCKMOD_TIMELINE_H

#include "model/model.h"

/* The time of the waits that ended from start to end, which are wall times. */
struct slice {
	uint64_t start, end;
	uint64_t time[NR_TYPES];
};

#define MAX_SLICES 4096

/* A slice for each window, until there are too many. Begins as all zeroes. */
struct timeline {
	struct slice slices[MAX_SLICES];
	size_t nr;
	uint64_t grain;			/* neighbouring slices are merged up to this length */
	uint64_t total[NR_TYPES];
};

/* @total is the time of each type so far, with @window included. */
void timeline_add(struct timeline *timeline, const struct window *window, const uint64_t *total);

/* Returns the part from @start to @end, taking each window to be even within itself. */
struct slice timeline_cut(const struct timeline *timeline, uint64_t start, uint64_t end);

/* The mean length of the windows, weighted by their waiting; 0 if there was none. */
uint64_t timeline_resolution(const struct timeline *timeline);

uint64_t slice_time(const struct slice *slice);

#endif
