/* SPDX-License-Identifier: GPL-2.0 */
/* Adds to snapshots what their module or capture did not say, and earlier batches show. */
#ifndef LOCKMOD_DEDUCE_H
#define LOCKMOD_DEDUCE_H

#include "model/intern.h"

/* It takes over @inner, which must not be limited to a range of time. */
struct source *deduce_source(struct source *inner);

/*
 * Recent blame, kept to find where the holder of a stall spent longest. A module that sends
 * no LOCKMOD_A_HOLDER_STACK_TIME gives only the stack that it saw last.
 */

/* Of one load of the module. Begins as all zeroes. */
struct charges {
	struct charge *all;
	size_t nr;
	uint64_t from, to;		/* the time of which no charge is missing */
	struct pins pins;
};

void charges_add(struct charges *charges, const struct window *window);

/* Sets the holder's stack and its time in @stall, if the charges prove which was the longest. */
void charges_explain(const struct charges *charges, struct wait *stall);

/* Forgets those that no stall after @snapshot can need. */
void charges_prune(struct charges *charges, const struct snapshot *snapshot);

void charges_free(struct charges *charges);

#endif
