/* SPDX-License-Identifier: GPL-2.0 */
/* Adds source lines to frames, from whichever file has the build id of each. */
#ifndef LOCKMOD_SYMBOLS_ANNOTATE_H
#define LOCKMOD_SYMBOLS_ANNOTATE_H

#include "symbols/debuginfo.h"
#include "symbols/search.h"

struct annotator {
	struct search search;
	struct map objects;	/* struct debuginfo *, or NULL if there is none */
	bool advised;
	struct source_line lines[DEBUGINFO_MAX_LINES];
};

/* Starts from all zeroes. Returns -1 with @error set. */
int annotator_init(struct annotator *annotator, const struct symbol_options *options, char *error);
void annotator_uninit(struct annotator *annotator);

/*
 * @vmlinux is NULL, or a file that is known to be the kernel of @origin. The lines last
 * until the next call. A frame whose place is not certain stays as it is.
 */
void annotate(struct annotator *annotator, const struct origin *origin,
	      const struct image *vmlinux, struct symbol *frame);

#endif
