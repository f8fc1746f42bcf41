/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the debug information of a kernel or a module, by its build id. */
#ifndef LOCKMOD_SYMBOLS_SEARCH_H
#define LOCKMOD_SYMBOLS_SEARCH_H

#include "symbols/table.h"

/* Begins as all zeroes. */
struct search {
	struct search_root *roots;
	size_t nr_roots;
	struct map objects;	/* struct debuginfo *, or NULL if there is none */
	bool advised;
};

/* Returns -1 with @error set if one of the user's directories is not one. */
int search_init(struct search *search, const struct symbol_options *options, char *error);
void search_uninit(struct search *search);

/*
 * For the object that @frame is in. The first time that there is none, a note says why.
 * @vmlinux is NULL, or a file that is known to be the kernel of @origin.
 */
struct debuginfo *search_debuginfo(struct search *search, const struct origin *origin,
				   Elf *vmlinux, const struct symbol *frame);

/* Source lines from the DWARF of one ELF file. */
struct debuginfo;

/* Returns NULL with @error set. The result may outlast @image. */
struct debuginfo *debuginfo_open(Elf *image, char *error);
void debuginfo_close(struct debuginfo *info);

/* The lines last until the next call. A frame whose place is not certain stays as it is. */
void debuginfo_annotate(struct debuginfo *info, const struct origin *origin, struct symbol *frame);

#endif
