/* SPDX-License-Identifier: GPL-2.0 */
/* Names and source lines from symbol files. See docs/symbols.md. */
#ifndef LOCKMOD_SYMBOLS_H
#define LOCKMOD_SYMBOLS_H

#include "model/model.h"
#include "util/msg.h"

/* Every @error in this folder is a buffer of the size of a source's. */
#define SYMBOLS_ERROR_SIZE sizeof(((struct source *)0)->error)
#define symbols_fail(error, ...) set_error(error, SYMBOLS_ERROR_SIZE, __VA_ARGS__)

struct symbol_options {
	const char *kallsyms;		/* a copy of /proc/kallsyms, or a System.map */
	const char *vmlinux;
	bool source;			/* add file:line and inlined functions */
	const char *const *debug_dirs;	/* searched before the system's */
	size_t nr_debug_dirs;
};

/*
 * Rewrites the frames and locks of @source as @options ask; if they ask for
 * nothing, returns @source itself. Never NULL: errors come from next(). The result
 * owns @source, and the strings of @options must outlive it.
 */
struct source *symbols_source(struct source *source, const struct symbol_options *options);

/* Looks in the files that @options give, or else in /proc/kallsyms. */
bool symbols_exists(const struct symbol_options *options, const char *name);

/* Interned hex, or NULL unless it has 1 to 64 bytes. */
const char *build_id_text(const unsigned char *id, size_t size);

/* The build id among ELF notes that are in host order: interned hex, or NULL. */
const char *build_id_in_notes(const void *notes, size_t size);

/* Of the running kernel, in hex, or NULL. The strings live until the program ends. */
const char *kernel_build_id(void);
const char *module_build_id(const char *module);

#endif
