// SPDX-License-Identifier: GPL-2.0
#include "cmd/commands.h"
#include "prose/table.h"
#include "prose/waits.h"
#include "why/overview.h"

static void print_and_restart(struct options *options, struct report *report)
{
	struct printer *printer = &options->printer;

	report_sort(report);
	options->format->contention(printer, report);
	print_flush(printer);
	if (printer->quiet || (options->format->traits & FORMAT_FOR_TOOLS))
		for (const struct report *each = report; each; each = each->waiters)
			printer_note(storm_sentence(&printer->scratch, each));
	if (printer->quiet || (options->format->traits & FORMAT_NO_NOTES)) {
		struct omissions omissions = open_waits_omissions(&report->open);

		printer_note(unsampled_sentence(report));
		printer_note(untimed_sentence(&printer->scratch, report));
		printer_note(undecided_sentence(&printer->scratch, report));
		if (omissions.left_out || omissions.maybe_left_out)
			printer_note(omissions_sentence(&printer->scratch, &report->open));
	}
	report_free(report);
	report_init(report, &options->view);
}

static void run(struct options *options)
{
	struct intervals intervals __cleanup(intervals_free) = { .length = options->interval };
	struct source *source;
	struct overview *overview;
	struct report report;
	struct batch batch;

	print_begin(options, options->format->contention);
	options->only_waiters = !view_is_of_holders(&options->view) && !options->view.overview;
	source = input_open(options, LOCKMOD_READ_WINDOWS | LOCKMOD_READ_STALLS |
				     LOCKMOD_READ_WAITS | options->format->parts);
	options->view.replays_intervals = options->interval && !options->from_now;
	report_init(&report, &options->view);
	/* Only a page has one, and it does not take -I. */
	overview = options->view.overview ? overview_new(&options->view) : NULL;
	options->printer.overview = overview;
	while (input_next(source, &batch)) {
		if (intervals_advance(&intervals, &batch) && report.coverage.has_span)
			print_and_restart(options, &report);
		report_add(&report, &batch);
		if (overview)
			overview_add(overview, &batch);
		intern_collect();
		if (intervals_complete(&intervals, &batch) && report.coverage.has_span)
			print_and_restart(options, &report);
	}
	if (overview)
		overview_finish(overview);
	if (!options->printer.nr_printed || report.coverage.has_span ||
	    open_waits_count(&report.open))
		print_and_restart(options, &report);
	output_close(options->printer.out);

	overview_free(overview);
	report_free(&report);
	source->close(source);
}

const struct subcommand contention_command = {
	.name = "contention",
	.operands = "[[--] COMMAND...]",
	.summary = "where the kernel waited (the default)",
	.examples =
		"  lockmod-read --since 10m         where it waited in the last ten minutes\n"
		"  lockmod-read -a -- sleep 5       the whole machine, for five seconds\n"
		"  lockmod-read -l -- make -j8      the locks that a build waits for\n"
		"  lockmod-read -o -L mmap_lock     the functions that held mmap_lock\n",
	.groups = OPTIONS_TIME | OPTIONS_TARGET | OPTIONS_FILTER | OPTIONS_TABLE | OPTIONS_PRINT |
		  OPTIONS_SYMBOLS,
	.run = run,
};

const struct subcommand spinning_command = {
	.name = "spinning",
	.operands = "[[--] COMMAND...]",
	.summary = "CPU time spent spinning where the kernel traces no wait",
	.examples =
		"  lockmod-read spinning --since 10m        by caller, in the last ten minutes\n"
		"  lockmod-read spinning -d 5 --by process  whose CPU time it is, for five seconds\n",
	.groups = OPTIONS_TIME | OPTIONS_TARGET | OPTIONS_FILTER | OPTIONS_SPINNING | OPTIONS_PRINT |
		  OPTIONS_SYMBOLS,
	.run = run,
};
