/* SPDX-License-Identifier: GPL-2.0 */
/* Where and when the batches of a report came from. */
#ifndef LOCKMOD_COVERAGE_H
#define LOCKMOD_COVERAGE_H

#include "model/model.h"

/* Begins as all zeroes. */
struct coverage {
	const struct origin **origins;
	size_t nr_origins;
	bool has_span;
	uint64_t start, end;		/* wall */
};

void coverage_add(struct coverage *coverage, const struct batch *batch);
bool coverage_has_many_hosts(const struct coverage *coverage);
void coverage_free(struct coverage *coverage);

#endif
