// SPDX-License-Identifier: GPL-2.0
#include "cmd/commands.h"

static void print(struct options *options, const struct coverage *coverage,
		  const struct open_waits *open)
{
	struct chains chains;

	chains_build(&chains, open);
	options->format->waiters(&options->printer, coverage, &chains);
	print_flush(&options->printer);
	chains_free(&chains);
}

static void run(struct options *options)
{
	uint32_t parts = LOCKMOD_READ_WAITS | LOCKMOD_READ_SUSPECTS | LOCKMOD_READ_BLOCKED |
			 LOCKMOD_READ_BLOCKERS;
	struct coverage coverage __cleanup(coverage_free) = {};
	struct open_waits open __cleanup(open_waits_free) = {};
	struct source *source;
	struct batch batch;

	print_begin(options, options->format->waiters);
	/* Ended waits show what was open at an earlier time, but reading them waits for the drain. */
	if (options->until.kind)
		parts |= LOCKMOD_READ_STALLS | LOCKMOD_READ_SLEEPS;
	source = input_open(options, parts);
	while (input_next(source, &batch)) {
		if (!open_waits_update(&open, &options->view, &batch, true))
			continue;
		coverage_add(&coverage, &batch);
		if (options->interval)
			print(options, &coverage, &open);
		/* Only the waits of one machine are replaced before they are printed again. */
		if (options->interval && open.nr_machines == 1)
			intern_collect();
	}
	if (!options->printer.nr_printed)
		print(options, &coverage, &open);
	output_close(options->printer.out);

	source->close(source);
}

const struct subcommand waiters_command = {
	.name = "waiters",
	.operands = "[[--] COMMAND...]",
	.summary = "who is stuck right now, and behind whom",
	.examples =
		"  lockmod-read waiters                  every wait in progress\n"
		"  lockmod-read waiters -p 812           what process 812 is stuck behind\n"
		"  lockmod-read waiters --threshold 1s   leave out the passing waits\n"
		"  lockmod-read waiters -Y blocked       tasks in state D, on no traced lock\n",
	.formats = "text csv json",
	.groups = OPTIONS_TIME | OPTIONS_TARGET | OPTIONS_FILTER | OPTIONS_WAITS | OPTIONS_PRINT |
		  OPTIONS_SYMBOLS,
	.run = run,
};
