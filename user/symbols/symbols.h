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

#endif
