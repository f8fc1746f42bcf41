// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "cmd/commands.h"
#include "cmd/input.h"
#include "diff/formats.h"
#include "diff/periods.h"
#include "util/msg.h"

typedef void print_t(struct printer *printer, const struct comparison *comparison);

static print_t *find_print(const struct format *format)
{
	if (format == &text_format)
		return diff_text;
	if (format == &csv_format)
		return diff_csv;
	return format == &json_format ? diff_json : NULL;
}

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

/* The report lasts as long as the source that this returns. */
static struct source *read_side(struct options *options, enum side side, struct report *report)
{
	struct source *source = input_open_path(options, options->operands[side]);
	struct batch batch;

	options->only_waiters = !view_is_of_holders(&options->view);
	source = input_refine(options, source);
	report_init(report, &options->view);
	while (input_next(source, &batch)) {
		filter_observe(&options->filter, &batch);
		report_add(report, &batch);
	}
	report_sort(report);
	return source;
}

static void run(struct options *options)
{
	/* Static, so that they are not a leak when a bad capture ends the program. */
	static struct source *sources[NR_SIDES];
	static struct report reports[NR_SIDES];
	print_t *print = find_print(options->format);
	struct printer *printer = &options->printer;
	struct comparison comparison;

	check_usage(options);
	options->view.with_waiters = false;
	print_begin(options, print);
	if (has_periods(options))
		sources[NEW] = periods_read(options, reports);
	else
		for (int side = 0; side < NR_SIDES; side++)
			sources[side] = read_side(options, side, &reports[side]);
	input_check_names(options);

	comparison_build(&comparison, &reports[OLD], &reports[NEW]);
	print(printer, &comparison);
	print_end(printer);
	comparison_free(&comparison);

	for (int side = 0; side < NR_SIDES; side++) {
		const char *undecided = undecided_sentence(&printer->scratch, &reports[side]);

		if (printer->quiet && undecided)
			note("%s: %s", side_names[side], undecided);
		report_free(&reports[side]);
		if (sources[side])
			sources[side]->close(sources[side]);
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
