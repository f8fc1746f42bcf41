/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Cuts a series of batches into intervals, from the start of the first window. A window
 * belongs to the interval that holds its midpoint. Only the batches decide, never a
 * clock, so that a capture is cut where the live run was.
 */
#ifndef LOCKMOD_INTERVAL_H
#define LOCKMOD_INTERVAL_H

#include "model/model.h"
#include "util/map.h"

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
