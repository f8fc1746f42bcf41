/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKMOD_SYMBOLS_BUILD_ID_H
#define LOCKMOD_SYMBOLS_BUILD_ID_H

#include <stddef.h>

/* Interned hex, or NULL unless it has 1 to 64 bytes. */
const char *build_id_text(const unsigned char *id, size_t size);

/* The build id among ELF notes that are in host order: interned hex, or NULL. */
const char *build_id_in_notes(const void *notes, size_t size);

/* Of the running kernel, in hex, or NULL. The strings live until the program ends. */
const char *kernel_build_id(void);
const char *module_build_id(const char *module);

#endif
