// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "cmd/commands.h"
#include "spool/spool.h"

#define DEFAULT_CAPTURE		"lockmod.data"
#define DEFAULT_SPOOL_SIZE	(UINT64_C(128) << 20)
#define DEFAULT_SPOOL_INTERVAL	(2 * NSEC_PER_SEC)

static struct source *open_input(struct options *options)
{
	struct filter *filter = &options->filter;
	bool had_target = filter_has_target(filter);

	/* The targets make COMMAND a timer, as they do in a report, and nothing more. */
	filter->all = false;
	if (filter_has_target(filter))
		note("record saves the whole machine; give -C, -p, --tid and -G to the report");
	filter_free(filter);
	filter->all = had_target;
	/* A report deduces for itself, unless a range has left out what it needs for that. */
	options->verbatim = !options->since.kind && !options->until.kind;
	return input_open(options, READ_VERDICT | LOCKMOD_READ_CALLERS);
}

static void check_spool(const struct options *options)
{
	const struct symbol_options *symbols = &options->symbols;
	struct stat dir, input;

	if (options->output)
		misuse("--spool names its own files, so it cannot go with -o");
	if (options->operands)
		misuse("--spool records the whole machine, so it cannot go with a COMMAND");
	if (options->redact || symbols->source || symbols->vmlinux || symbols->kallsyms)
		misuse("--spool cannot go with --redact or with symbol files; give them to: lockmod-read record -i %s",
		       options->spool);
	if (!options->nr_inputs && (options->since.kind || options->until.kind))
		misuse("--since and --until look back, so they cannot go with --spool");
	for (size_t i = 0; i < options->nr_inputs; i++)
		if (!stat(options->spool, &dir) && !stat(options->inputs[i], &input) &&
		    dir.st_dev == input.st_dev && dir.st_ino == input.st_ino)
			misuse("-i and --spool name the same directory");
}

static void record_spool(struct options *options)
{
	struct spool_writer *writer;
	struct source *source;
	struct batch batch;
	int status, error;

	check_spool(options);
	options->from_now = !options->nr_inputs;
	options->background = true;
	options->interval = options->interval ?: DEFAULT_SPOOL_INTERVAL;
	writer = spool_writer_open(options->spool, options->spool_size ?: DEFAULT_SPOOL_SIZE);
	source = open_input(options);
	while ((status = source->next(source, &batch)) > 0 || status == SOURCE_AGAIN) {
		if (status > 0)
			spool_add(writer, &batch);
		/* A window comes in the middle of a dump, which pins the module. */
		if (status < 0 || batch.snapshot || options->nr_inputs)
			spool_flush(writer);
		intern_collect();
		if (status < 0)
			input_wait(batch.retry);
	}
	if (status)
		note("%s", source->error);
	source->close(source);
	error = spool_writer_close(writer);
	if (error)
		die("the newest data is not in %s: %s", options->spool, strerror(-error));
	if (status)
		exit(EXIT_FAILURE);
	if (!options->printer.quiet)
		note("saved; read it with: lockmod-read -i %s", options->spool);
}

static void record_file(struct options *options)
{
	const char *path = options->output ?: DEFAULT_CAPTURE, *suffix = strrchr(path, '.'), *saved;
	FILE *out = output_open(path, 0600, false);
	struct capture_writer *writer;
	struct source *source;
	struct batch batch;
	bool whole = !options->since.kind && !options->until.kind;
	bool only_history = whole && !options->from_now && !options->nr_inputs;
	int error;

	source = open_input(options);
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

static void run(struct options *options)
{
	if (options->spool)
		record_spool(options);
	else if (options->spool_size)
		misuse("--spool-size needs --spool");
	else
		record_file(options);
}

const struct subcommand record_command = {
	.name = "record",
	.operands = "[[--] COMMAND...]",
	.summary = "save a capture, which answers every view on any machine",
	.examples =
		"  lockmod-read record                        the history, stalls and open waits\n"
		"  lockmod-read record -o run.gz -- make -j8  all that happens during a build\n"
		"  lockmod-read record --spool /var/lib/box   from now on, through any reset\n"
		"  ssh db1 sudo lockmod-read record -o - -d 5 | lockmod-read -i -\n",
	.groups = OPTIONS_TIME | OPTIONS_TARGET | OPTIONS_RECORD | OPTIONS_SYMBOLS,
	.run = run,
};
