// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <wchar.h>

#include "util/escape.h"

/* Any character fits in this many columns, so that each line makes progress. */
#define WIDEST_CHARACTER 2

size_t take_columns(const char *text, int *room)
{
	size_t used = 0;

	while (text[used]) {
		unsigned int code;
		size_t length = utf8_decode(text + used, &code);
		/* In the C locale, wcwidth() knows only ASCII. */
		int width = code < 0x80 || wcwidth(code) < 0 ? 1 : wcwidth(code);

		if (width > *room)
			break;
		*room -= width;
		used += length;
	}
	return used;
}

static bool may_break_at(const char *text, size_t at)
{
	size_t unit;

	if (text[at] != ' ')
		return !text[at];
	if (at > 2 && !strncmp(text + at - 2, "id", 2) && isdigit((unsigned char)text[at + 1]))
		return false;
	unit = strspn(text + at + 1, "hmnus") ?: strspn(text + at + 1, "d");
	if (!strncmp(text + at + 1, "min", 3))
		unit = 3;
	return !unit || !isdigit((unsigned char)text[at - 1]) ||
	       isalpha((unsigned char)text[at + 1 + unit]);
}

const char *wrap_next(struct arena *arena, const char **text, int width, bool split_words)
{
	const char *start = *text;
	int room = width > WIDEST_CHARACTER ? width : WIDEST_CHARACTER;
	size_t fitting = take_columns(start, &room), length = fitting;

	while (length && !may_break_at(start, length))
		length--;
	if (!length)
		length = split_words ? fitting : strcspn(start, " ");
	*text += length + strspn(start + length, " ");
	return arena_printf(arena, "%.*s", (int)length, start);
}
