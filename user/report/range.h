/* SPDX-License-Identifier: GPL-2.0 */
/* Limits batches to a range of time. */
#ifndef LOCKMOD_RANGE_H
#define LOCKMOD_RANGE_H

#include "model/clocks.h"

struct bound {
	uint64_t wall;
	bool relative;		/* it is by the clock as it last stood, whatever it read before */
};

struct time_range {
	struct bound since, until;
	struct reading latest;	/* of the boot that the next batch is from */

	/* Private: the parts of the last batch. */
	struct window window;
	struct snapshot snapshot;
	struct wait *waits;
};

/* What the wall clock read at @bound, if it stood as it did at @reading. */
uint64_t range_wall(const struct time_range *range, struct bound bound, struct reading reading);

/*
 * Returns false if nothing of @batch is in the range. A window with rows cannot be
 * divided, so it stays whole if any of it is; the same goes for a wait.
 */
bool range_apply(struct time_range *range, struct batch *batch);
void range_free(struct time_range *range);

/*
 * Cuts a series of batches into intervals, from the start of the first window. A window
 * belongs to the interval that holds its midpoint. Only the batches decide, never a
 * clock, so that a capture is cut where the live run was.
 */

/* Begins as all zeroes but for the length, which is 0 for one endless interval. */
struct intervals {
	uint64_t length;
	uint64_t start, end;		/* of the first interval, and of the present one */
	uint64_t covered;
	struct map offsets;
};

/* Call it once with each batch. Returns whether that is the first of a later interval. */
bool intervals_advance(struct intervals *intervals, const struct batch *batch);

/* Whether @batch, just given, is a snapshot that leaves nothing of its interval to come. */
bool intervals_complete(const struct intervals *intervals, const struct batch *batch);

void intervals_free(struct intervals *intervals);

#endif
