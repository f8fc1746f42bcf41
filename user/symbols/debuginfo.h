/* SPDX-License-Identifier: GPL-2.0 */
/* Source lines from the DWARF of one ELF file. */
#ifndef LOCKMOD_SYMBOLS_DEBUGINFO_H
#define LOCKMOD_SYMBOLS_DEBUGINFO_H

#include "symbols/image.h"

/* Inlining deeper than this loses its innermost functions. */
#define DEBUGINFO_MAX_LINES 32

struct debuginfo;

/* Returns NULL with @error set. The result may outlast @image. */
struct debuginfo *debuginfo_open(const struct image *image, char *error);
void debuginfo_close(struct debuginfo *info);

const struct table *debuginfo_table(const struct debuginfo *info);

/*
 * Fills @lines, innermost first, for an address of that table. Returns their number.
 * Only the last can lack its function.
 */
size_t debuginfo_lines(struct debuginfo *info, uint64_t address, struct source_line *lines);

#endif
