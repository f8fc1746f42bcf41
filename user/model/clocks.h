/* SPDX-License-Identifier: GPL-2.0 */
/* How the wall clock of each boot stands to its monotonic clock, which never steps. */
#ifndef LOCKMOD_CLOCKS_H
#define LOCKMOD_CLOCKS_H

#include "model/model.h"
#include "util/map.h"

/* Both clocks at one moment. A monotonic time of 0 is unknown. */
struct reading {
	uint64_t monotonic, wall;
};

/* The latest reading of each boot, by the pointer from origin_boot(). Begins as all zeroes. */
struct clocks {
	struct map boots;
	bool step_noted;
};

/* At the end of the window, or at the snapshot. */
struct reading batch_reading(const struct batch *batch);

/* How far the wall clock was stepped forward between two readings; 0 if that is unknown. */
int64_t clock_step(struct reading from, struct reading to);

void clocks_add(struct clocks *clocks, const char *boot, struct reading reading);

/* Adds the reading of @batch, and tells the user if the wall clock was stepped before it. */
void clocks_note_steps(struct clocks *clocks, const char *boot, const struct batch *batch);

/* All zeroes if there is none. */
struct reading clocks_latest(const struct clocks *clocks, const char *boot);

/* The wall time at which the last of the boots was last read, or 0. */
uint64_t clocks_end(const struct clocks *clocks);

void clocks_free(struct clocks *clocks);

#endif
