/* SPDX-License-Identifier: GPL-2.0 */
/* Names for a recording's addresses, from symbols that are shown to be its kernel's. */
#ifndef LOCKMOD_PERF_NAMES_H
#define LOCKMOD_PERF_NAMES_H

#include "model/intern.h"
#include "perf/recording.h"
#include "symbols/table.h"

/* Begins as all zeroes, which names nothing. */
struct names {
	const struct header *header;
	struct table kernel, modules;
	uint64_t slide;
	struct map same_modules;	/* struct kernel_map, by name: those that have not moved */
	bool is_running;		/* they are the running kernel's, which has not moved */
	struct intern_cache stacks, frames;
};

/* Fails, through the stream, only if a file that the user gave is of no use. */
int names_init(struct names *names, struct recording *recording, const struct symbol_options *options);
void names_uninit(struct names *names);

/* NULL without frames. */
const struct stack *names_stack(struct names *names, const uint64_t *frames, size_t nr);

/* NULL unless the lock is static. */
const struct symbol *names_lock(const struct names *names, uint64_t address);

/* For the origin. */
const struct stack *names_anchors(const struct names *names);

#endif
