/* SPDX-License-Identifier: GPL-2.0 */
/* perf's own recordings as a source. See docs/perf.md. */
#ifndef LOCKMOD_PERF_H
#define LOCKMOD_PERF_H

#include "model/clocks.h"
#include "symbols/symbols.h"

struct perf_options {
	const struct symbol_options *symbols;
	struct clocks *clocks;	/* unless NULL, the end of the input is added at once */
	bool quiet;
};

/* Takes @fd, which may be a pipe only without clocks. Never NULL: errors come from next(). */
struct source *perf_open(int fd, const char *name, const struct perf_options *options);

/*
 * Opens @path, or standard input for "-", if it is a recording, a pipe, or a directory that
 * perf made, and is NULL otherwise. A pipe that turns out to hold no recording is read as a capture.
 */
struct source *perf_try_open(const char *path, const struct perf_options *options);

#endif
