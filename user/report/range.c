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

static void limit_waits(const struct time_range *range, struct wait **copy,
			const struct wait **waits, size_t *nr)
{
	size_t kept = 0;

	for (size_t i = 0; i < *nr; i++) {
		const struct wait *wait = &(*waits)[i];

		if (overlaps(range, span_start_wall(wait), (struct reading){ wait->end, wait->wall }))
			*array_push(*copy, kept) = *wait;
	}
	*waits = *copy;
	*nr = kept;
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
	if (snapshot->dropped_before < since)
		snapshot->dropped_stalls = 0;
	if (snapshot->dropped_sleeps_before < since)
		snapshot->dropped_sleeps = 0;
	limit_waits(range, &range->waits, &snapshot->waits, &snapshot->nr_waits);
	limit_waits(range, &range->stalls, &snapshot->stalls, &snapshot->nr_stalls);
	limit_waits(range, &range->blocked, &snapshot->blocked, &snapshot->nr_blocked);
	limit_waits(range, &range->sleeps, &snapshot->sleeps, &snapshot->nr_sleeps);
	batch->snapshot = snapshot;
	return true;
}

void range_free(struct time_range *range)
{
	free(range->waits);
	free(range->stalls);
	free(range->blocked);
	free(range->sleeps);
}
