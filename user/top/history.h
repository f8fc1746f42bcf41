/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The batches of the latest intervals, within a budget. Keeping batches and not reports
 * lets any view be asked of a past interval, and lets them be saved as a capture.
 */
#ifndef LOCKMOD_TOP_HISTORY_H
#define LOCKMOD_TOP_HISTORY_H

#include "report/interval.h"
#include "report/report.h"

#define MAX_PERIODS 600

/* One interval. It points to origins, so it must not outlive their source. */
struct period {
	struct period *older, *newer;
	uint64_t number;		/* from 1 */
	struct batch *batches;
	size_t nr;
	struct batch_store store;
};

/* Begins as all zeroes but for the first two members. */
struct history {
	struct intervals intervals;
	size_t budget;			/* bytes; the shown and the newest period may exceed it */
	struct period *oldest, *newest;	/* of the whole ones */
	struct period *shown;		/* is never dropped */
	bool summed;			/* the older periods are shown together with it */

	/* Private. */
	struct period *open;
	size_t nr, size;
};

/* Both return whether a period became whole. */
bool history_add(struct history *history, const struct batch *batch);
bool history_finish(struct history *history);

/* Builds a sorted report of what is shown. Returns the time by which its rates divide. */
uint64_t history_report(const struct history *history, const struct view *view,
			struct report *report);

void history_free(struct history *history);

/*
 * Writes the whole periods to a new file in the current directory, and leaves its name in
 * @path. Returns 0 or -errno.
 */
int history_save(const struct history *history, char *path, size_t size);

#endif
