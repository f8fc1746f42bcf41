/* SPDX-License-Identifier: GPL-2.0 */
/* When a collection next asks the module, and for what. */
#ifndef LOCKMOD_SCHEDULE_H
#define LOCKMOD_SCHEDULE_H

#include "live/live.h"

enum step {
	STEP_NONE,	/* it is not yet time */
	STEP_POLL,	/* the windows that the module has closed by itself */
	STEP_DRAIN,	/* all up to now */
	STEP_SNAPSHOT,	/* and a snapshot: an interval ends */
	STEP_LAST,
};

/* Its times are on the reader's own monotonic clock. */
struct schedule {
	const struct live_options *options;
	uint64_t start, next_poll, next_drain, next_snapshot, end;
	bool raised;	/* the priority */
};

/* The collection began @elapsed ago. */
void schedule_start(struct schedule *schedule, const struct live_options *options,
		    uint64_t elapsed);

/* Call it after starting any command, which would inherit the priority. */
void schedule_raise_priority(struct schedule *schedule);
void schedule_restore_priority(struct schedule *schedule);

/* Runs a slow @job once the next collection is under way, unless it could delay the end. */
void schedule_defer(void (*job)(void *data), void *data);

/* Returns the step that is due, or else STEP_NONE with the time until the next in @timeout. */
enum step schedule_next(struct schedule *schedule, uint64_t *timeout);

#endif
