/* SPDX-License-Identifier: GPL-2.0 */
/* Allocation that ends the program when memory runs out. */
#ifndef LOCKMOD_ALLOC_H
#define LOCKMOD_ALLOC_H

#include <stdarg.h>
#include <stdlib.h>

#include "util/macros.h"

void *xmalloc(size_t size);
void *xcalloc(size_t nr, size_t size);
void *xrealloc(void *old, size_t size);
void *xreallocarray(void *old, size_t nr, size_t size);
char *xstrdup(const char *string);
__printf(1, 2) char *xasprintf(const char *format, ...);

static inline void free_variable(void *variable)
{
	free(*(void **)variable);
}

/* For a pointer that is freed when it goes out of scope. It must have an initialiser. */
#define __scoped __cleanup(free_variable)

/* @each points to each element in turn or, in an array of pointers, is each element. */
#define array_for_each(each, array, nr) \
	for (typeof(*(array)) *each = (array); each && each < (array) + (nr); each++)
#define pointers_for_each(each, array, nr) \
	for (typeof(**(array)) *const *each##_at = (array), *each; \
	     each##_at && each##_at < (array) + (nr) && (each = *each##_at); each##_at++)

/* Makes room for element @nr of an array that only ever grew through this function. */
void *array_grow(void *array, size_t nr, size_t size);

/* Appends to a malloc()ed array that began as NULL and 0. Yields the new, unset element. */
#define array_push(array, nr) \
	((array) = array_grow(array, nr, sizeof(*(array))), &(array)[(nr)++])

/* qsort(), which may not be given NULL even with nothing to sort. */
void array_sort(void *array, size_t nr, size_t size, int (*compare)(const void *, const void *));

/* Of elements in the order of a uint64_t @member, how many have it at or below @limit. */
size_t count_up_to(const void *array, size_t nr, size_t size, size_t offset, uint64_t limit);
#define array_count_up_to(array, nr, member, limit) \
	count_up_to(array, nr, sizeof(*(array)), offsetof(typeof(*(array)), member), limit)

/* Memory that is freed all at once. All zeroes is an empty arena. */
struct arena {
	struct arena_block *block;
	size_t used;
};

/* The type of a local arena that is freed when it goes out of scope. */
#define scoped_arena __cleanup(arena_free) struct arena

/* Returns zeroed memory, aligned for pointers and 64-bit integers. */
void *arena_alloc(struct arena *arena, size_t size);
void *arena_memdup(struct arena *arena, const void *data, size_t size);
char *arena_strdup(struct arena *arena, const char *string);
__printf(2, 3) char *arena_printf(struct arena *arena, const char *format, ...);
__printf(2, 0) char *arena_vprintf(struct arena *arena, const char *format, va_list args);

/* As array_grow() and array_push(), for an array that ends with the arena. */
void *arena_grow(struct arena *arena, void *array, size_t nr, size_t size);
#define arena_push(arena, array, nr) \
	((array) = arena_grow(arena, array, nr, sizeof(*(array))), &(array)[(nr)++])

/* The bytes that it has taken from the heap. */
size_t arena_size(const struct arena *arena);
/* Frees every allocation, and keeps a block for the next ones. */
void arena_reset(struct arena *arena);
void arena_free(struct arena *arena);

/* Text that grows, and is not terminated. All zeroes is an empty buffer. */
struct buffer {
	char *data;
	size_t len, size;
};

void buffer_add(struct buffer *buffer, const char *data, size_t len);
void buffer_puts(struct buffer *buffer, const char *string);
void buffer_putc(struct buffer *buffer, char c);
void buffer_put_number(struct buffer *buffer, uint64_t value, unsigned int base);
void buffer_free(struct buffer *buffer);

#endif
