// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "model/subject.h"
#include "report/coverage.h"

void coverage_add(struct coverage *coverage, const struct batch *batch)
{
	size_t i = coverage->nr_origins;
	uint64_t start;

	while (i && coverage->origins[i - 1] != batch->origin)
		i--;
	if (!i)
		*array_push(coverage->origins, coverage->nr_origins) = batch->origin;
	if (!batch->window)
		return;
	start = span_start_wall(batch->window);
	coverage->start = coverage->has_span ? min_u64(coverage->start, start) : start;
	coverage->end = max_u64(coverage->end, batch->window->wall);
	coverage->has_span = true;
}

bool coverage_has_many_hosts(const struct coverage *coverage)
{
	for (size_t i = 1; i < coverage->nr_origins; i++)
		if (strcmp(coverage->origins[i]->host, coverage->origins[0]->host))
			return true;
	return false;
}

void coverage_free(struct coverage *coverage)
{
	free(coverage->origins);
	*coverage = (struct coverage){};
}
