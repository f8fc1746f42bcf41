/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKMOD_SYMBOLS_UNPACK_H
#define LOCKMOD_SYMBOLS_UNPACK_H

#include <libelf.h>

/*
 * Reads a regular file, which may be compressed with xz, zstd or gzip. The result is a
 * private copy, of kind ELF_K_NONE if it is not ELF. Returns NULL with @error set.
 */
struct Elf *unpack_open(const char *path, char *error);

#endif
