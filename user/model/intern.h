/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One copy of each string, symbol and stack, so that equal means identical.
 *
 * Only intern_collect() frees them, and only those that nobody has pinned. A source pins its
 * batch and whatever else it keeps between calls, and a report pins what it has kept, so a
 * command may collect between any two batches.
 */
#ifndef LOCKMOD_INTERN_H
#define LOCKMOD_INTERN_H

#include "model/model.h"
#include "util/map.h"

/* NULL stays NULL. The result is never freed, so it is for names of which there are few. */
const char *string_intern(const char *string);

/* The same pointer, but it may be freed like a stack: for names of which there is no end. */
const char *string_intern_unpinned(const char *string);

/* Its strings are interned too. */
const struct symbol *symbol_intern(const struct symbol *symbol);

/* The frames must be interned already. */
const struct stack *stack_intern(const struct symbol *const *frames, size_t nr);

/* What one owner keeps from being freed. Begins as all zeroes. */
struct pins {
	struct pin_set *set;
};

/* Covers all that @object points to as well. Anything that is not interned is ignored. */
void pin(struct pins *pins, const void *object);
void unpin_all(struct pins *pins);

/* Cheap unless much was interned since it last freed anything. Returns whether it did now. */
bool intern_collect(void);

/* A map whose keys or values are interned, and not pinned. Begins as all zeroes. */
struct intern_cache {
	struct map map;
	uint64_t generation;
};

/* Returns the map, emptied if anything was freed since the last call. */
struct map *intern_cache(struct intern_cache *cache);

#endif
