/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the file that has the debug information of a kernel or a module. */
#ifndef LOCKMOD_SYMBOLS_SEARCH_H
#define LOCKMOD_SYMBOLS_SEARCH_H

#include "symbols/image.h"
#include "symbols/symbols.h"

struct search {
	struct search_root *roots;
	size_t nr_roots;
};

struct wanted {
	const char *module;	/* NULL for the kernel */
	const char *build_id;
	const char *release;

	/* Set by a search that fails: why the most promising file was passed over, or "". */
	char near_miss[512];
};

/* Returns -1 with @error set if one of the user's directories is not one. */
int search_init(struct search *search, const struct symbol_options *options, char *error);
void search_uninit(struct search *search);

/* Returns a file that has the build id and DWARF, or NULL. */
struct image *search_find(struct search *search, struct wanted *wanted);

#endif
