/* SPDX-License-Identifier: GPL-2.0 */
/* An ELF file of the kernel or of a module. */
#ifndef LOCKMOD_SYMBOLS_IMAGE_H
#define LOCKMOD_SYMBOLS_IMAGE_H

#include <gelf.h>

#include "symbols/table.h"

/*
 * Reads a regular file, which may be compressed with xz, zstd or gzip. The result is a private
 * copy for elf_end(), of kind ELF_K_NONE if it is not ELF. Returns NULL with @error set.
 */
struct Elf *unpack_open(const char *path, char *error);
/* The same, but it must be ELF. */
struct Elf *image_open(const char *path, char *error);

/* NULL if it has none, or @elf is NULL. */
const char *image_build_id(Elf *elf);
bool image_has_dwarf(Elf *elf);

/* Fills @table. In a relocatable file, the sections must have been given addresses. */
void elf_read_symbols(Elf *elf, struct table *table);

#endif
