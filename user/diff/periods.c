// SPDX-License-Identifier: GPL-2.0
#include "cmd/input.h"
#include "diff/periods.h"
#include "model/subject.h"
#include "util/msg.h"

/* A window cannot be divided. By its midpoint, it is never on both sides of one moment. */
static bool belongs(const struct time_range *range, const struct batch *batch)
{
	const struct window *window = batch->window;
	struct reading end = batch_reading(batch);
	uint64_t middle;

	if (!window || (!window->nr_rows && !window->first))
		return true;
	middle = sub_sat(window->wall, (span_length(window) + 1) / 2);
	return middle >= range_wall(range, range->since, end) &&
	       middle < range_wall(range, range->until, end);
}

static void add(struct report *report, struct time_range *range, uint64_t *until,
		struct batch batch)
{
	*until = range_wall(range, range->until, batch_reading(&batch));
	if (belongs(range, &batch) && range_apply(range, &batch))
		report_add(report, &batch);
}

struct source *periods_read(struct options *options, struct report reports[NR_SIDES])
{
	/* Static, since the reports point to the one, and the others must not be a leak. */
	static struct time_range ranges[NR_SIDES];
	static uint64_t untils[NR_SIDES];
	static struct source *source;
	struct view view = options->view;
	struct batch batch;

	source = input_open(options, LOCKMOD_READ_WINDOWS | LOCKMOD_READ_STALLS | LOCKMOD_READ_WAITS);
	for (int side = 0; side < NR_SIDES; side++) {
		input_resolve(source, &options->periods[side], side_names[side], &ranges[side]);
		view.until = &untils[side];
		report_init(&reports[side], &view);
	}
	/* In one pass: a pipe has no second, and the module's history would have aged. */
	while (input_next(source, &batch)) {
		for (int side = 0; side < NR_SIDES; side++) {
			input_align(source, &batch, &ranges[side]);
			add(&reports[side], &ranges[side], &untils[side], batch);
		}
	}
	for (int side = 0; side < NR_SIDES; side++) {
		if (!reports[side].coverage.has_span)
			die("--%s: nothing was recorded in that range, or only in a window that lies mostly outside it",
			    side_names[side]);
		report_sort(&reports[side]);
		range_free(&ranges[side]);
	}
	return source;
}
