/* SPDX-License-Identifier: GPL-2.0 */
/* An ELF file of the kernel or of a module. */
#ifndef LOCKMOD_SYMBOLS_IMAGE_H
#define LOCKMOD_SYMBOLS_IMAGE_H

#include <gelf.h>

#include "symbols/table.h"

struct image {
	Elf *elf;
	const char *build_id;	/* NULL if it has none */
	bool has_dwarf;
};

/* Returns NULL with @error set. */
struct image *image_open(const char *path, char *error);
void image_close(struct image *image);

/* Fills @table. In a relocatable file, the sections must have been given addresses. */
void elf_read_symbols(Elf *elf, struct table *table);

#endif
