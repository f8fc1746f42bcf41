// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "model/subject.h"
#include "report/timeline.h"

uint64_t slice_time(const struct slice *slice)
{
	uint64_t time = 0;

	for (int type = 0; type < LOCKMOD_NR_TYPES; type++)
		time = add_sat(time, slice->time[type]);
	return time;
}

void timeline_add(struct timeline *timeline, const struct window *window, const uint64_t *total)
{
	struct slice slice = { span_start_wall(window), window->wall };

	for (int type = 0; type < LOCKMOD_NR_TYPES; type++) {
		slice.time[type] = total[type] - timeline->total[type];
		timeline->total[type] = total[type];
	}
	/* A window of no length would overlap nothing. */
	if (slice.start == slice.end)
		slice.start = sub_sat(slice.end, 1);
	if (slice_time(&slice))
		*array_push(timeline->slices, timeline->nr) = slice;
}

struct slice timeline_cut(const struct timeline *timeline, uint64_t start, uint64_t end)
{
	struct slice cut = { start, end };

	for (size_t i = 0; i < timeline->nr; i++) {
		const struct slice *slice = &timeline->slices[i];
		uint64_t overlap = sub_sat(min_u64(slice->end, end), max_u64(slice->start, start));

		for (int type = 0; overlap && type < LOCKMOD_NR_TYPES; type++) {
			long double part = (long double)overlap / span_length(slice);

			cut.time[type] = add_sat(cut.time[type], part * slice->time[type]);
		}
	}
	return cut;
}

uint64_t timeline_resolution(const struct timeline *timeline)
{
	long double sum = 0, weights = 0;

	for (size_t i = 0; i < timeline->nr; i++) {
		long double weight = slice_time(&timeline->slices[i]);

		sum += weight * span_length(&timeline->slices[i]);
		weights += weight;
	}
	return weights ? sum / weights : 0;
}

void timeline_free(struct timeline *timeline)
{
	free(timeline->slices);
}
