// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cmd/commands.h"

void print_begin(struct options *options, bool supported)
{
	struct printer *printer = &options->printer;

	if (!supported)
		misuse("--format %s cannot show this kind of result", options->format->name);
	/* Reports hold kernel addresses and paths. Metrics are for an exporter that is not root. */
	printer->out = output_open(options->output,
				   options->format->traits & FORMAT_COUNTERS ? 0666 : 0600,
				   options->from_now && (options->interval || options->follow));
	if ((options->format->traits & FORMAT_BINARY) && isatty(fileno(printer->out)))
		misuse("--format %s is binary; use --output, or redirect it", options->format->name);
	printer->threshold = options->view.threshold;
	printer->blocked = filter_names_blocked(&options->filter);
	printer->colour = isatty(fileno(printer->out)) && !*(getenv("NO_COLOR") ?: "") &&
			  strcmp(getenv("TERM") ?: "dumb", "dumb");
}

void print_flush(struct printer *printer)
{
	output_flush(printer->out);
	arena_reset(&printer->scratch);
	printer->nr_printed++;
}
