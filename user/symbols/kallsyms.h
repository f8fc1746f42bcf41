/* SPDX-License-Identifier: GPL-2.0 */
/* The text format of /proc/kallsyms and System.map. Failure is -1, with @error set. */
#ifndef LOCKMOD_SYMBOLS_KALLSYMS_H
#define LOCKMOD_SYMBOLS_KALLSYMS_H

#include "symbols/symbols.h"
#include "symbols/table.h"

/* Reads the symbols of the kernel itself into @table, and those of modules into any @modules. */
int kallsyms_read(const char *path, struct table *table, struct table *modules, char *error);

/* Returns 1 if the kernel or a module has @name. The addresses may be hidden. */
int kallsyms_has(const char *path, const char *name, char *error);

#endif
