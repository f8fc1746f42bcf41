// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "model/intern.h"

/* Under ASan, even a small test should find a missing pin. */
#ifdef __SANITIZE_ADDRESS__
#define LEAST_GROWTH 1
#else
#define LEAST_GROWTH 8192
#endif

/* An object points only into the pools after its own. */
enum pool { STACKS, SYMBOLS, LINES, STRINGS, NR_POOLS };

struct pin_set {
	LIST_ENTRY(pin_set) node;
	struct map addresses;
};

/* From the contents of each object to its copy on the heap. */
static struct map pools[NR_POOLS];
static LIST_HEAD(, pin_set) pin_sets;
static struct pins for_ever;
static size_t nr_survivors;
static uint64_t generation;

static const void *intern(enum pool pool, const void *bytes, size_t size)
{
	struct map_entry *entry = map_entry(&pools[pool], bytes, size);

	if (!entry->value)
		entry->value = memcpy(xmalloc(size), bytes, size);
	return entry->value;
}

const char *string_intern_unpinned(const char *string)
{
	return string ? intern(STRINGS, string, strlen(string) + 1) : NULL;
}

const char *string_intern(const char *string)
{
	string = string_intern_unpinned(string);
	pin(&for_ever, string);
	return string;
}

static const struct source_line *lines_intern(const struct source_line *lines, size_t nr)
{
	struct source_line *key __scoped = xcalloc(nr, sizeof(*key));

	for (size_t i = 0; i < nr; i++) {
		key[i].function = string_intern_unpinned(lines[i].function);
		key[i].file = string_intern_unpinned(lines[i].file);
		key[i].line = lines[i].line;
	}
	return intern(LINES, key, nr * sizeof(*key));
}

const struct symbol *symbol_intern(const struct symbol *symbol)
{
	struct symbol key;

	memset(&key, 0, sizeof(key));
	key.name = string_intern_unpinned(symbol->name);
	key.module = string_intern_unpinned(symbol->module);
	key.build_id = string_intern_unpinned(symbol->build_id);
	key.offset = symbol->offset;
	key.size = symbol->size;
	key.address = symbol->address;
	key.unloaded = symbol->unloaded;
	key.not_sampled = symbol->not_sampled;
	key.nr_lines = symbol->nr_lines;
	if (key.nr_lines)
		key.lines = lines_intern(symbol->lines, key.nr_lines);
	return intern(SYMBOLS, &key, sizeof(key));
}

const struct stack *stack_intern(const struct symbol *const *frames, size_t nr)
{
	struct map_entry *entry = map_entry(&pools[STACKS], frames, nr * sizeof(*frames));

	if (!entry->value) {
		struct stack *stack = xmalloc(sizeof(*stack) + entry->size);

		*stack = (struct stack){ nr, memcpy(stack + 1, entry->key, entry->size) };
		entry->value = stack;
	}
	return entry->value;
}

static void mark(struct map *addresses, const void *object)
{
	if (object)
		map_entry(addresses, &object, sizeof(object))->value = addresses;
}

void pin(struct pins *pins, const void *object)
{
	if (!pins->set) {
		pins->set = xcalloc(1, sizeof(*pins->set));
		LIST_INSERT_HEAD(&pin_sets, pins->set, node);
	}
	mark(&pins->set->addresses, object);
}

void unpin_all(struct pins *pins)
{
	if (!pins->set)
		return;
	LIST_REMOVE(pins->set, node);
	map_free(&pins->set->addresses);
	free(pins->set);
	pins->set = NULL;
}

/* Any word that is an object's address counts as a pointer to it. */
static void mark_words(struct map *marked, const struct map_entry *entry)
{
	for (size_t i = 0; i < entry->size / sizeof(void *); i++)
		mark(marked, ((const void *const *)entry->key)[i]);
}

static void sweep(enum pool pool, struct map *marked)
{
	struct map kept = {};

	map_for_each(entry, &pools[pool]) {
		if (!map_get(marked, &entry->value, sizeof(entry->value))) {
			free(entry->value);
			continue;
		}
		map_entry(&kept, entry->key, entry->size)->value = entry->value;
		if (pool != STRINGS)
			mark_words(marked, entry);
	}
	map_free(&pools[pool]);
	pools[pool] = kept;
}

static size_t nr_objects(void)
{
	return pools[STACKS].nr + pools[SYMBOLS].nr + pools[LINES].nr + pools[STRINGS].nr;
}

bool intern_collect(void)
{
	scoped_map marked = {};
	struct pin_set *set;

	if (nr_objects() - nr_survivors < max_u64(nr_survivors / 2, LEAST_GROWTH))
		return false;
	LIST_FOREACH(set, &pin_sets, node)
		map_for_each(entry, &set->addresses)
			mark_words(&marked, entry);
	for (enum pool pool = 0; pool < NR_POOLS; pool++)
		sweep(pool, &marked);
	nr_survivors = nr_objects();
	generation++;
	return true;
}

struct map *intern_cache(struct intern_cache *cache)
{
	if (cache->generation != generation)
		map_clear(&cache->map);
	cache->generation = generation;
	return &cache->map;
}
