// SPDX-License-Identifier: GPL-2.0
#include "model/subject.h"
#include "report/timeline.h"

uint64_t slice_time(const struct slice *slice)
{
	uint64_t time = 0;

	for (int type = 0; type < NR_TYPES; type++)
		time = add_sat(time, slice->time[type]);
	return time;
}

/* Merges @slice into the last one, if together they are no longer than the grain. */
static void append(struct timeline *timeline, struct slice slice)
{
	struct slice *last = &timeline->slices[sub_sat(timeline->nr, 1)];
	uint64_t start = min_u64(last->start, slice.start), end = max_u64(last->end, slice.end);

	if (!timeline->nr || end - start > timeline->grain) {
		timeline->slices[timeline->nr++] = slice;
		return;
	}
	last->start = start;
	last->end = end;
	for (int type = 0; type < NR_TYPES; type++)
		last->time[type] = add_sat(last->time[type], slice.time[type]);
}

void timeline_add(struct timeline *timeline, const struct window *window, const uint64_t *total)
{
	/* A window of no length would overlap nothing. */
	struct slice slice = { sub_sat(window->wall, span_length(window) ?: 1), window->wall };

	for (int type = 0; type < NR_TYPES; type++) {
		slice.time[type] = total[type] - timeline->total[type];
		timeline->total[type] = total[type];
	}
	if (slice_time(&slice))
		append(timeline, slice);
	while (timeline->nr == MAX_SLICES) {
		timeline->grain = add_sat(timeline->grain, timeline->grain) ?: 1;
		timeline->nr = 0;
		for (size_t i = 0; i < MAX_SLICES; i++)
			append(timeline, timeline->slices[i]);
	}
}

struct slice timeline_cut(const struct timeline *timeline, uint64_t start, uint64_t end)
{
	struct slice cut = { start, end };

	array_for_each(slice, timeline->slices, timeline->nr) {
		uint64_t overlap = sub_sat(min_u64(slice->end, end), max_u64(slice->start, start));

		for (int type = 0; overlap && type < NR_TYPES; type++) {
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
