/* SPDX-License-Identifier: GPL-2.0 */
/* Limits batches to a range of wall time. */
#ifndef LOCKMOD_RANGE_H
#define LOCKMOD_RANGE_H

#include "model/model.h"

struct time_range {
	uint64_t since, until;

	/* Private: the parts of the last batch. */
	struct window window;
	struct snapshot snapshot;
	struct wait *waits, *stalls;
};

/*
 * Returns false if nothing of @batch is in the range. A window with rows cannot be
 * divided, so it stays whole if any of it is; the same goes for a wait.
 */
bool range_apply(struct time_range *range, struct batch *batch);
void range_free(struct time_range *range);

#endif
