// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "model/intern.h"
#include "util/map.h"

/* The keys are the lasting copies. */
static struct map strings, line_lists, symbols, stacks;

static const void *intern(struct map *map, const void *bytes, size_t size)
{
	return map_entry(map, bytes, size)->key;
}

const char *string_intern(const char *string)
{
	return string ? intern(&strings, string, strlen(string) + 1) : NULL;
}

static const struct source_line *lines_intern(const struct source_line *lines, size_t nr)
{
	struct source_line *key = xcalloc(nr, sizeof(*key));

	for (size_t i = 0; i < nr; i++) {
		key[i].function = string_intern(lines[i].function);
		key[i].file = string_intern(lines[i].file);
		key[i].line = lines[i].line;
	}
	lines = intern(&line_lists, key, nr * sizeof(*key));
	free(key);
	return lines;
}

const struct symbol *symbol_intern(const struct symbol *symbol)
{
	struct symbol key;

	memset(&key, 0, sizeof(key));
	key.name = string_intern(symbol->name);
	key.module = string_intern(symbol->module);
	key.build_id = string_intern(symbol->build_id);
	key.offset = symbol->offset;
	key.size = symbol->size;
	key.address = symbol->address;
	key.unloaded = symbol->unloaded;
	key.nr_lines = symbol->nr_lines;
	if (key.nr_lines)
		key.lines = lines_intern(symbol->lines, key.nr_lines);
	return intern(&symbols, &key, sizeof(key));
}

size_t intern_size(void)
{
	return arena_size(&strings.arena) + arena_size(&line_lists.arena) +
	       arena_size(&symbols.arena) + arena_size(&stacks.arena);
}

const struct stack *stack_intern(const struct symbol *const *frames, size_t nr)
{
	struct map_entry *entry = map_entry(&stacks, frames, nr * sizeof(*frames));

	if (!entry->value) {
		struct stack stack = { nr, (const struct symbol *const *)entry->key };

		entry->value = arena_memdup(&stacks.arena, &stack, sizeof(stack));
	}
	return entry->value;
}
