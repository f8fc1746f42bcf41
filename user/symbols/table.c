// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "symbols/table.h"

/* A longer gap is not an object but the way to another region, and may hold the heap. */
#define MAX_GAP (64 << 20)

void table_add(struct table *table, const struct table_symbol *symbol)
{
	struct table_symbol *added = array_push(table->symbols, table->nr);

	*added = *symbol;
	added->name = map_entry(&table->names, symbol->name, strlen(symbol->name) + 1)->key;
}

/* The linker script's names for the edges of sections. */
static bool is_marker(const char *name)
{
	static const char *const suffixes[] = {
		"_start", "_begin", "_end", "_stop", "_text", "_stext", "_etext", "_sdata", "_edata",
	};

	if (name[0] != '_')
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++)
		if (!strcmp(name + sub_sat(strlen(name), strlen(suffixes[i])), suffixes[i]))
			return true;
	return !strncmp(name, "__start_", 8) || !strncmp(name, "__stop_", 7) ||
	       !strncmp(name, "__end_", 6);
}

/* Aliases go in the order in which people would know them. */
static int compare_symbols(const void *left, const void *right)
{
	const struct table_symbol *a = left, *b = right;

	return compare_u64(a->address, b->address) ?:
	       b->sized - a->sized ?:
	       is_marker(a->name) - is_marker(b->name) ?:
	       compare_u64(strspn(a->name, "_"), strspn(b->name, "_")) ?:
	       strcmp(a->name, b->name);
}

void table_finish(struct table *table)
{
	uint64_t next = 0;

	array_sort(table->symbols, table->nr, sizeof(*table->symbols), compare_symbols);
	for (size_t i = table->nr; i--;) {
		struct table_symbol *symbol = &table->symbols[i];
		struct map_entry *entry;
		uint64_t gap;

		if (i + 1 < table->nr && symbol[1].address != symbol->address)
			next = symbol[1].address;
		gap = sub_sat(next, symbol->address);
		if (!symbol->sized && gap <= MAX_GAP &&
		    (symbol->is_code || !is_marker(symbol->name)))
			symbol->size = gap;

		entry = map_entry(&table->names, symbol->name, strlen(symbol->name) + 1);
		symbol->namesake = entry->value;
		entry->value = symbol;
	}
}

void table_free(struct table *table)
{
	free(table->symbols);
	map_free(&table->names);
	*table = (struct table){};
}

const struct table_symbol *table_by_name(const struct table *table, const char *name)
{
	return map_get(&table->names, name, strlen(name) + 1);
}

const struct table_symbol *table_by_address(const struct table *table, uint64_t address,
					    const char *prefer)
{
	const struct table_symbol *symbols = table->symbols, *found = NULL;
	size_t end = array_count_up_to(table->symbols, table->nr, address, address);

	for (size_t i = end; i-- && symbols[i].address == symbols[end - 1].address;) {
		if (address - symbols[i].address >= symbols[i].size)
			continue;
		found = &symbols[i];
		if (prefer && !strcmp(found->name, prefer))
			break;
	}
	return found;
}

/*
 * The kernel's size of a function runs to the next symbol that it kept. That is no less
 * than the ELF size, and no further than the next function of the same section.
 */
static bool could_have_size(const struct table *table, const struct table_symbol *symbol,
			    uint64_t size)
{
	if (symbol->sized && size < symbol->size)
		return false;
	for (size_t i = array_count_up_to(table->symbols, table->nr, address, symbol->address);
	     i < table->nr; i++) {
		const struct table_symbol *next = &table->symbols[i];

		if (next->section != symbol->section || next->address - symbol->address >= size)
			break;
		if (next->is_function)
			return false;
	}
	return true;
}

const struct table_symbol *table_by_frame(const struct table *table, const struct symbol *frame,
					  const uint64_t *slide)
{
	const struct table_symbol *symbol, *found = NULL;
	size_t nr = 0;

	for (symbol = table_by_name(table, frame->name); symbol; symbol = symbol->namesake) {
		if (!symbol->is_code || frame->offset > symbol->size)
			continue;
		if (frame->size && !could_have_size(table, symbol, frame->size))
			continue;
		if (slide && frame->address &&
		    symbol->address + *slide + frame->offset != frame->address)
			continue;
		found = symbol;
		nr++;
	}
	return nr == 1 ? found : NULL;
}

enum slide_result table_slide(const struct table *table, const struct stack *anchors,
			      uint64_t *slide)
{
	const struct table_symbol *first = NULL;
	bool confirmed = false;

	for (size_t i = 0; anchors && i < anchors->nr; i++) {
		const struct symbol *anchor = anchors->frames[i];
		const struct table_symbol *symbol;
		uint64_t distance;

		if (!anchor->name || !anchor->address || anchor->module)
			continue;
		symbol = table_by_name(table, anchor->name);
		if (!symbol || symbol->namesake)
			continue;
		distance = anchor->address - anchor->offset - symbol->address;
		if (!first) {
			first = symbol;
			*slide = distance;
		} else if (distance != *slide) {
			return SLIDE_DISAGREES;
		}
		confirmed |= symbol->address != first->address;
	}
	return confirmed ? SLIDE_FOUND : SLIDE_TOO_FEW_ANCHORS;
}
