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

#endif
