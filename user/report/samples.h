/* SPDX-License-Identifier: GPL-2.0 */
/*
 * In a storm the module counts every wait in a brief row, which has no frames beyond the caller
 * and no first holder, and describes only a sample of those waits. This puts the two together.
 */
#ifndef LOCKMOD_SAMPLES_H
#define LOCKMOD_SAMPLES_H

#include "report/view.h"

/* What the user of a window's waits looks at. */
struct sample_query {
	struct filter *filter;
	unsigned int dimensions;	/* the LOCKMOD_DIM_* by which it tells rows apart */
	bool frames;			/* it also does by the frames beyond the caller */
	uint64_t nr_samples;		/* samples_apply() adds those that it has used */
};

/*
 * Returns the window of @batch, with estimated rows in place of the brief rows that cannot answer
 * @query. They have the same sum, in every statistic, for each caller and each value of the
 * query's dimensions. Their other dimensions mean nothing. What has no sample stays brief.
 */
const struct window *samples_apply(struct arena *arena, const struct batch *batch,
				   struct sample_query *query);

#endif
