// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "capture/capture.h"
#include "cmd/commands.h"
#include "cmd/input.h"
#include "model/intern.h"
#include "util/msg.h"
#include "util/output.h"

#define DEFAULT_CAPTURE "lockmod.data"

/* The targets make COMMAND a timer, as they do in a report, and nothing more. */
static void drop_targets(struct filter *filter)
{
	bool had_target = filter_has_target(filter);

	filter->all = false;
	if (filter_has_target(filter))
		note("record saves the whole machine; give -C, -p, --tid and -G to the report");
	filter_free(filter);
	filter->all = had_target;
}

static void run(struct options *options)
{
	const char *path = options->output ?: DEFAULT_CAPTURE, *suffix = strrchr(path, '.'), *saved;
	FILE *out = output_open(path, 0600, false);
	struct capture_writer *writer;
	struct source *source;
	struct batch batch;
	bool whole = !options->since.kind && !options->until.kind;
	bool only_history = whole && !options->from_now && !options->nr_inputs;
	int error;

	drop_targets(&options->filter);
	/* A report deduces for itself, unless a range has left out what it needs for that. */
	options->verbatim = whole;
	source = input_open(options, LOCKMOD_READ_WINDOWS | LOCKMOD_READ_CALLERS |
				     LOCKMOD_READ_STALLS | LOCKMOD_READ_WAITS |
				     LOCKMOD_READ_SUSPECTS | LOCKMOD_READ_BLOCKED |
				     LOCKMOD_READ_SLEEPS);
	if (options->redact)
		source = redact_source(source);
	writer = capture_writer_open(out, options->gzip || (suffix && !strcmp(suffix, ".gz")));
	while (input_next(source, &batch) && !capture_write(writer, &batch)) {
		output_commit(out);
		intern_collect();
	}
	error = capture_writer_close(writer);
	source->close(source);
	if (error)
		output_fail(-error);
	saved = output_close(out);
	if (!options->printer.quiet && strcmp(path, "-"))
		note("saved %s; read it with: lockmod-read -i %s", saved, saved);
	/* With a target, perf would have gone on until it was interrupted. */
	if (only_history && (options->filter.all || (!options->printer.quiet && strcmp(path, "-"))))
		note("that is the module's history up to now; to record from now until Ctrl-C, add -b");
}

const struct subcommand record_command = {
	.name = "record",
	.operands = "[[--] COMMAND...]",
	.summary = "save a capture, which answers every view on any machine",
	.examples =
		"  lockmod-read record                        the history, stalls and open waits\n"
		"  lockmod-read record -o run.gz -- make -j8  all that happens during a build\n"
		"  ssh db1 sudo lockmod-read record -o - -d 5 | lockmod-read -i -\n",
	.groups = OPTIONS_TIME | OPTIONS_TARGET | OPTIONS_RECORD | OPTIONS_SYMBOLS,
	.run = run,
};
