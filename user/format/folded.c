// SPDX-License-Identifier: GPL-2.0
/* Folded stacks, the input of flamegraph.pl, in nanoseconds. */
#include <inttypes.h>

#include "format/format.h"
#include "util/escape.h"

static void put_path(FILE *out, const struct flame *flame, const struct flame_path *path)
{
	for (size_t i = 0; i < path->nr; i++) {
		put_escaped(out, flame->names[path->names[i]], ";");
		putc(i + 1 < path->nr ? ';' : ' ', out);
	}
	fprintf(out, "%" PRIu64 "\n", path->time);
}

static void folded_contention(struct printer *printer, const struct report *report)
{
	struct flame flame;

	flame_build(&flame, report, printer_limit(printer, report->groups.nr));
	for (size_t i = 0; i < flame.nr_paths; i++)
		put_path(printer->out, &flame, flame.paths[i]);
	flame_free(&flame);
}

const struct format folded_format = {
	.name = "folded",
	.traits = FORMAT_NO_NOTES,
	.shape = flame_shape,
	.contention = folded_contention,
};
