/* SPDX-License-Identifier: GPL-2.0 */
/* The symbols of one file, by address and by name. */
#ifndef LOCKMOD_SYMBOLS_TABLE_H
#define LOCKMOD_SYMBOLS_TABLE_H

#include <gelf.h>

#include "symbols/symbols.h"
#include "util/map.h"

struct table_symbol {
	const char *name;
	const char *module;	/* interned; only in a table of modules */
	uint64_t address;
	uint64_t size;		/* 0 for a mere label */
	bool is_code;
	bool is_function;	/* declared as one, and so certain to be in kallsyms */
	bool sized;		/* the file gave the size; otherwise it reaches the next symbol */
	unsigned int section;
	const struct table_symbol *namesake;	/* the next one of the same name */
};

/* All zeroes is an empty table. */
struct table {
	struct table_symbol *symbols;
	size_t nr;
	struct map names;
};

void table_add(struct table *table, const struct table_symbol *symbol);
/* Comes between the last table_add() and the first look-up. */
void table_finish(struct table *table);
void table_free(struct table *table);

/* The first of the symbols called @name, or NULL. */
const struct table_symbol *table_by_name(const struct table *table, const char *name);

/* The symbol that @address is inside, or NULL. Of several aliases, @prefer wins. */
const struct table_symbol *table_by_address(const struct table *table, uint64_t address,
					    const char *prefer);

/*
 * The function that @frame is in, going by its name and size. If several fit, @slide
 * and its address decide; without those, the result is NULL.
 */
const struct table_symbol *table_by_frame(const struct table *table, const struct symbol *frame,
					  const uint64_t *slide);

enum slide_result {
	SLIDE_FOUND,
	SLIDE_TOO_FEW_ANCHORS,
	SLIDE_DISAGREES,
};

/* Finds what KASLR added to the table's addresses. */
enum slide_result table_slide(const struct table *table, const struct stack *anchors,
			      uint64_t *slide);

/* The text format of /proc/kallsyms and System.map. Failure is -1, with @error set. */

/* Reads the symbols of the kernel itself into @table, and those of modules into any @modules. */
int kallsyms_read(const char *path, struct table *table, struct table *modules, char *error);

/* Returns 1 if the kernel or a module has @name. The addresses may be hidden. */
int kallsyms_has(const char *path, const char *name, char *error);

/* An ELF file of the kernel or of a module. */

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
