// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "model/subject.h"
#include "report/range.h"

uint64_t range_wall(const struct time_range *range, struct bound bound, struct reading reading)
{
	int64_t step = bound.relative ? clock_step(reading, range->latest) : 0;

	return step < 0 ? add_sat(bound.wall, -(uint64_t)step) : sub_sat(bound.wall, step);
}

static bool overlaps(const struct time_range *range, uint64_t start, struct reading end)
{
	uint64_t since = range_wall(range, range->since, end);

	return start < range_wall(range, range->until, end) && (end.wall > since || start >= since);
}

static bool limit_window(struct time_range *range, struct batch *batch)
{
	struct window *window = &range->window;
	uint64_t start = span_start_wall(batch->window), excess;
	struct reading end = batch_reading(batch);

	if (!overlaps(range, start, end))
		return false;
	if (batch->window->nr_rows || batch->window->first)
		return true;

	*window = *batch->window;
	excess = sub_sat(window->wall, range_wall(range, range->until, end));
	window->start += sub_sat(range_wall(range, range->since, end), start);
	window->end -= excess;
	window->wall -= excess;
	batch->window = window;
	return true;
}

bool range_apply(struct time_range *range, struct batch *batch)
{
	struct snapshot *snapshot = &range->snapshot;
	uint64_t since;

	if (!range->since.wall && range->until.wall == UINT64_MAX)
		return true;
	if (batch->window)
		return limit_window(range, batch);
	since = range_wall(range, range->since, batch_reading(batch));
	if (batch->snapshot->wall < since)
		return false;
	*snapshot = *batch->snapshot;
	for (int class = 0; class < NR_WAIT_CLASSES; class++)
		if (snapshot->serials[class].dropped_before < since)
			snapshot->serials[class].dropped = 0;
	snapshot->nr_waits = 0;
	for_each_wait(wait, batch->snapshot)
		if (overlaps(range, span_start_wall(wait), (struct reading){ wait->end, wait->wall }))
			*array_push(range->waits, snapshot->nr_waits) = *wait;
	snapshot->waits = range->waits;
	batch->snapshot = snapshot;
	return true;
}

void range_free(struct time_range *range)
{
	free(range->waits);
}
