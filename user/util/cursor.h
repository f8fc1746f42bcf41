/* SPDX-License-Identifier: GPL-2.0 */
/* Bytes that are not trusted. Reading past their end gives zeroes, and is remembered. */
#ifndef LOCKMOD_CURSOR_H
#define LOCKMOD_CURSOR_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct cursor {
	const char *at;
	size_t left;
	bool overrun;
};

/* Splits off the next @size bytes. */
static inline struct cursor take(struct cursor *from, uint64_t size)
{
	struct cursor part = { from->at, size };

	if (from->overrun || size > from->left) {
		*from = (struct cursor){ from->at, 0, true };
		return *from;
	}
	from->at += size;
	from->left -= size;
	return part;
}

static inline struct cursor take_array(struct cursor *from, uint64_t nr, size_t size)
{
	return take(from, nr > UINT32_MAX ? UINT64_MAX : nr * size);
}

/* The same, from the end. */
static inline struct cursor take_last(struct cursor *from, uint64_t size)
{
	struct cursor rest = *from;

	*from = take(&rest, from->left - size);
	return rest;
}

#define take_as(type, from) ({					\
	struct cursor _part = take(from, sizeof(type));		\
	type _value = 0;					\
								\
	if (!_part.overrun)					\
		memcpy(&_value, _part.at, sizeof(_value));	\
	_value;							\
})

#define take_u32(from) take_as(uint32_t, from)
#define take_u64(from) take_as(uint64_t, from)

/* Never NULL. */
static inline const char *take_string(struct cursor *from)
{
	struct cursor part = take(from, strnlen(from->at, from->left) + 1);

	return part.overrun ? "" : part.at;
}

#endif
