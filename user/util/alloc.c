// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>

#include "util/alloc.h"
#include "util/msg.h"

#define ARENA_FIRST_BLOCK	4096
#define ARENA_LARGEST_BLOCK	(256 * 1024)

struct arena_block {
	struct arena_block *previous;
	size_t size;
	char data[] __aligned(8);
};

static void *checked(void *memory)
{
	if (!memory)
		die("out of memory");
	return memory;
}

void *xmalloc(size_t size)
{
	return checked(malloc(size ?: 1));
}

void *xcalloc(size_t nr, size_t size)
{
	return checked(calloc(nr ?: 1, size ?: 1));
}

void *xrealloc(void *old, size_t size)
{
	return checked(realloc(old, size ?: 1));
}

void *xreallocarray(void *old, size_t nr, size_t size)
{
	return checked(reallocarray(old, nr ?: 1, size ?: 1));
}

char *xstrdup(const char *string)
{
	return checked(strdup(string));
}

char *xasprintf(const char *format, ...)
{
	char *string;
	va_list args;

	va_start(args, format);
	if (vasprintf(&string, format, args) < 0)
		string = NULL;
	va_end(args);
	return checked(string);
}

/* The capacity is not stored: it is at least the next power of two. */
void *array_grow(void *array, size_t nr, size_t size)
{
	return nr & (nr - 1) ? array : xreallocarray(array, nr ? 2 * nr : 1, size);
}

void array_sort(void *array, size_t nr, size_t size, int (*compare)(const void *, const void *))
{
	if (nr)
		qsort(array, nr, size, compare);
}

size_t count_up_to(const void *array, size_t nr, size_t size, size_t offset, uint64_t limit)
{
	size_t low = 0, high = nr;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (*(const uint64_t *)(array + middle * size + offset) <= limit)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

void *arena_alloc(struct arena *arena, size_t size)
{
	struct arena_block *block = arena->block;
	void *memory;

	if (size > SIZE_MAX / 2)
		checked(NULL);
	size = (size + sizeof(uint64_t) - 1) & ~(sizeof(uint64_t) - 1);
	if (!block || block->size - arena->used < size) {
		size_t room = block ? min_u64(block->size, ARENA_LARGEST_BLOCK / 2) * 2 :
				      ARENA_FIRST_BLOCK;

		room = max_u64(room, size);
		block = xmalloc(sizeof(*block) + room);
		block->previous = arena->block;
		block->size = room;
		arena->block = block;
		arena->used = 0;
	}
	memory = block->data + arena->used;
	arena->used += size;
	return memset(memory, 0, size);
}

void *arena_memdup(struct arena *arena, const void *data, size_t size)
{
	void *copy = arena_alloc(arena, size);

	return size ? memcpy(copy, data, size) : copy;
}

char *arena_strdup(struct arena *arena, const char *string)
{
	return arena_memdup(arena, string, strlen(string) + 1);
}

char *arena_vprintf(struct arena *arena, const char *format, va_list args)
{
	va_list again;
	char *string;
	size_t size;

	va_copy(again, args);
	size = vsnprintf(NULL, 0, format, args) + 1;
	string = arena_alloc(arena, size ?: 1);
	vsnprintf(string, size, format, again);
	va_end(again);
	return string;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
	va_list args;
	char *string;

	va_start(args, format);
	string = arena_vprintf(arena, format, args);
	va_end(args);
	return string;
}

void *arena_grow(struct arena *arena, void *array, size_t nr, size_t size)
{
	if (!nr)
		return arena_alloc(arena, size);
	return nr & (nr - 1) ? array : memcpy(arena_alloc(arena, 2 * nr * size), array, nr * size);
}

size_t arena_size(const struct arena *arena)
{
	size_t size = 0;

	for (const struct arena_block *block = arena->block; block; block = block->previous)
		size += block->size;
	return size;
}

void arena_reset(struct arena *arena)
{
	while (arena->block && arena->block->previous) {
		struct arena_block *old = arena->block->previous;

		arena->block->previous = old->previous;
		free(old);
	}
	arena->used = 0;
}

void arena_free(struct arena *arena)
{
	arena_reset(arena);
	free(arena->block);
	arena->block = NULL;
}
