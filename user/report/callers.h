/* SPDX-License-Identifier: GPL-2.0 */
/* The module's counters by caller, summed by function. See LOCKMOD_REC_CALLER. */
#ifndef LOCKMOD_CALLERS_H
#define LOCKMOD_CALLERS_H

#include "model/intern.h"
#include "report/filter.h"

struct caller_sum {
	enum lockmod_type type;
	const struct symbol *function;	/* it has a name */
	uint64_t count, time;
};

/* Those of the last snapshot. Begins as all zeroes. */
struct caller_sums {
	uint64_t epoch;
	struct caller_sum *sums;	/* the most time first */
	size_t nr;
	struct pins pins;
};

/* Only the types of @filter apply, since the counters have no other dimension. */
void caller_sums_update(struct caller_sums *callers, const struct filter *filter,
			const struct snapshot *snapshot);
void caller_sums_free(struct caller_sums *callers);

#endif
