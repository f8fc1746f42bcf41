// SPDX-License-Identifier: GPL-2.0
/*
 * usage: dump [OPTION...] CAPTURE...
 *
 * Prints all that the captures hold, after merging and the sources that the options add.
 *
 *	-e		first print the last wall time
 *	-r		redact
 *	-w, -z		write a capture instead, plain or gzip
 *	-k FILE, -v FILE, -s, -d DIR
 *			as --kallsyms, --vmlinux, --source and --debug-dir
 *	-x NAME		only say whether the symbol exists
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "capture/capture.h"
#include "cmd/commands.h"
#include "describe.h"
#include "symbols/symbols.h"
#include "util/msg.h"

#define MAX_ARGUMENTS 16

static int next_batch(struct source *source, struct batch *batch)
{
	int status;

	while ((status = source->next(source, batch)) == SOURCE_AGAIN)
		input_wait(batch->retry);
	return status;
}

static int drain(struct source *source, struct capture_writer *writer)
{
	const struct origin *origin = NULL;
	int status = 0, error = 0;
	struct batch batch;

	while (!error && (status = next_batch(source, &batch)) > 0) {
		if (writer) {
			error = capture_write(writer, &batch);
			continue;
		}
		if (batch.origin != origin)
			describe_origin(stdout, batch.origin);
		origin = batch.origin;
		describe_batch(stdout, &batch);
		fflush(stdout);
	}
	if (writer)
		error = capture_writer_close(writer);
	if (status < 0 || error)
		note("%s", error ? strerror(-error) : source->error);
	source->close(source);
	return status < 0 || error ? EXIT_FAILURE : EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
	struct source *sources[MAX_ARGUMENTS], *source;
	const char *dirs[MAX_ARGUMENTS];
	struct symbol_options options = { .debug_dirs = dirs };
	struct capture_writer *writer = NULL;
	bool need_end = false, redact = false;
	size_t nr = 0;
	int option;

	if (argc > MAX_ARGUMENTS)
		misuse("too many arguments");
	while ((option = getopt(argc, argv, "erwzk:v:sd:x:")) != -1) {
		switch (option) {
		case 'e':
			need_end = true;
			break;
		case 'r':
			redact = true;
			break;
		case 'w':
		case 'z':
			writer = capture_writer_open(stdout, option == 'z');
			break;
		case 'k':
			options.kallsyms = optarg;
			break;
		case 'v':
			options.vmlinux = optarg;
			break;
		case 's':
			options.source = true;
			break;
		case 'd':
			dirs[options.nr_debug_dirs++] = optarg;
			break;
		case 'x':
			puts(symbols_exists(&options, optarg) ? "yes" : "no");
			return EXIT_SUCCESS;
		default:
			return EXIT_MISUSE;
		}
	}
	for (int i = optind; i < argc; i++) {
		struct clocks clocks = {};

		sources[nr++] = capture_open(argv[i], need_end ? &clocks : NULL);
		if (need_end)
			printf("end %" PRIu64 "\n", clocks_end(&clocks));
		clocks_free(&clocks);
	}
	source = symbols_source(nr == 1 ? sources[0] : capture_merge(sources, nr), &options);
	return drain(redact ? redact_source(source) : source, writer);
}
