// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "model/subject.h"
#include "report/range.h"

static bool overlaps(const struct time_range *range, uint64_t start, uint64_t end)
{
	return start < range->until && (end > range->since || start >= range->since);
}

static bool limit_window(struct time_range *range, struct batch *batch)
{
	struct window *window = &range->window;
	uint64_t start = span_start_wall(batch->window), excess;

	if (!overlaps(range, start, batch->window->wall))
		return false;
	if (batch->window->nr_rows || batch->window->first)
		return true;

	*window = *batch->window;
	excess = sub_sat(window->wall, range->until);
	window->start += sub_sat(range->since, start);
	window->end -= excess;
	window->wall -= excess;
	batch->window = window;
	return true;
}

static void limit_waits(const struct time_range *range, struct wait **copy,
			const struct wait **waits, size_t *nr)
{
	size_t kept = 0;

	for (size_t i = 0; i < *nr; i++)
		if (overlaps(range, span_start_wall(&(*waits)[i]), (*waits)[i].wall))
			*array_push(*copy, kept) = (*waits)[i];
	*waits = *copy;
	*nr = kept;
}

bool range_apply(struct time_range *range, struct batch *batch)
{
	struct snapshot *snapshot = &range->snapshot;

	if (!range->since && range->until == UINT64_MAX)
		return true;
	if (batch->window)
		return limit_window(range, batch);
	if (batch->snapshot->wall < range->since)
		return false;
	*snapshot = *batch->snapshot;
	limit_waits(range, &range->waits, &snapshot->waits, &snapshot->nr_waits);
	limit_waits(range, &range->stalls, &snapshot->stalls, &snapshot->nr_stalls);
	batch->snapshot = snapshot;
	return true;
}

void range_free(struct time_range *range)
{
	free(range->waits);
	free(range->stalls);
}
