// SPDX-License-Identifier: GPL-2.0
#include "model/subject.h"
#include "report/range.h"

/* Wall time, which hosts share, but without the steps that it took after the first window. */
static uint64_t steady_end(struct intervals *intervals, const struct batch *batch)
{
	size_t known = intervals->offsets.nr;
	uint64_t *offset = map_value(&intervals->offsets, &batch->origin, sizeof(batch->origin),
				     sizeof(*offset));

	if (intervals->offsets.nr > known)
		*offset = batch->window->wall - batch->window->end;
	return batch->window->end + *offset;
}

bool intervals_advance(struct intervals *intervals, const struct batch *batch)
{
	uint64_t end, middle;
	bool first = !intervals->end;

	if (!intervals->length || !batch->window)
		return false;
	end = steady_end(intervals, batch);
	middle = sub_sat(end, (span_length(batch->window) + 1) / 2);
	intervals->covered = max_u64(intervals->covered, end);
	if (first)
		intervals->start = sub_sat(end, span_length(batch->window));
	if (middle < intervals->end)
		return false;
	intervals->end = add_sat(middle - (middle - intervals->start) % intervals->length,
				 intervals->length);
	return !first;
}

bool intervals_complete(const struct intervals *intervals, const struct batch *batch)
{
	/* With several origins, another may still have windows for this interval. */
	return batch->snapshot && intervals->offsets.nr == 1 &&
	       intervals->covered >= intervals->end;
}

void intervals_free(struct intervals *intervals)
{
	map_free(&intervals->offsets);
}
