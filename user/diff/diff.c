// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "cmd/commands.h"
#include "diff/comparison.h"

static bool has_periods(const struct options *options)
{
	return options->periods[OLD].given || options->periods[NEW].given;
}

static void check_usage(const struct options *options)
{
	char **paths = options->operands;

	if (has_periods(options) || options->nr_inputs) {
		if (!options->periods[OLD].given || !options->periods[NEW].given)
			misuse("to compare two times of one source, give both --old and --new");
		if (paths)
			misuse("--old and --new compare two times of one source; name a capture with -i");
	} else if (!paths || !paths[OLD] || !paths[NEW] || paths[NR_SIDES]) {
		misuse("diff takes two captures, OLD and NEW, or --old and --new; see lockmod-read diff --help");
	} else if (!strcmp(paths[OLD], "-") && !strcmp(paths[NEW], "-")) {
		misuse("standard input can be read only once");
	}
	for (size_t i = 0; i < options->view.nr_columns; i++)
		if (keys[options->view.columns[i].key].no_diff)
			misuse("--by %s: diff matches by name, and pids change; use thread",
			       diff_header(options->view.columns[i]));
}

static void read_side(struct options *options, enum side side, struct report *report)
{
	struct source *source;
	struct batch batch;

	options->only_waiters = !view_is_of_holders(&options->view);
	source = input_open_path(options, options->operands[side]);
	report_init(report, &options->view);
	while (input_next(source, &batch)) {
		filter_observe(&options->filter, &batch);
		report_add(report, &batch);
	}
	report_sort(report);
	source->close(source);
}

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

static void read_periods(struct options *options, struct report reports[NR_SIDES])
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
			struct time_range *range = &ranges[side];
			struct batch part = batch;

			input_align(source, &batch, range);
			untils[side] = range_wall(range, range->until, batch_reading(&batch));
			if (belongs(range, &batch) && range_apply(range, &part))
				report_add(&reports[side], &part);
		}
	}
	for (int side = 0; side < NR_SIDES; side++) {
		if (!reports[side].coverage.has_span)
			die("--%s: nothing was recorded in that range, or only in a window that lies mostly outside it",
			    side_names[side]);
		report_sort(&reports[side]);
		range_free(&ranges[side]);
	}
	source->close(source);
}

static void run(struct options *options)
{
	/* Static, so that they are not a leak when a bad capture ends the program. */
	static struct report reports[NR_SIDES];
	void (*print)(struct printer *printer, const struct comparison *comparison) =
		options->format == &text_format ? diff_text :
		options->format == &csv_format ? diff_csv :
		options->format == &json_format ? diff_json : NULL;
	struct printer *printer = &options->printer;
	struct comparison comparison;

	check_usage(options);
	options->view.with_waiters = false;
	print_begin(options, print);
	if (has_periods(options))
		read_periods(options, reports);
	else
		for (int side = 0; side < NR_SIDES; side++)
			read_side(options, side, &reports[side]);
	input_check_names(options);

	comparison_build(&comparison, &reports[OLD], &reports[NEW]);
	print(printer, &comparison);
	output_close(printer->out);
	comparison_free(&comparison);

	for (int side = 0; side < NR_SIDES; side++) {
		const char *undecided = undecided_sentence(&printer->scratch, &reports[side]);
		const char *storm = storm_sentence(&printer->scratch, &reports[side]);

		if (printer->quiet && unsampled_sentence(&reports[side]))
			note("%s: %s", side_names[side], unsampled_sentence(&reports[side]));
		if (printer->quiet && undecided)
			note("%s: %s", side_names[side], undecided);
		if ((printer->quiet || (options->format->traits & FORMAT_FOR_TOOLS)) && storm)
			note("%s: %s", side_names[side], storm);
		report_free(&reports[side]);
	}
}

const struct subcommand diff_command = {
	.name = "diff",
	.operands = "OLD NEW",
	.summary = "what got better or worse between two captures or times",
	.examples =
		"  lockmod-read diff before.data after.data     by function, largest change first\n"
		"  lockmod-read diff -o before.data after.data  by the functions that held the locks\n"
		"  lockmod-read diff -l -k p99 -E 5 a.gz b.gz   the five locks whose tail moved most\n"
		"  lockmod-read diff --old 2h..1h --new 10m..   two times in the module's history\n"
		"  lockmod-read diff -i run.gz --old ..14:05 --new 14:05..   before and after\n",
	.formats = "text csv json",
	.groups = OPTIONS_DIFF | OPTIONS_TARGET | OPTIONS_FILTER | OPTIONS_PRINT | OPTIONS_SYMBOLS,
	.run = run,
};
