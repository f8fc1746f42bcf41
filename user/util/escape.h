/* SPDX-License-Identifier: GPL-2.0 */
/* Names are arbitrary bytes. These functions decode their UTF-8, and make text of them. */
#ifndef LOCKMOD_ESCAPE_H
#define LOCKMOD_ESCAPE_H

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "util/alloc.h"

/* Escaping makes a string at most this many times longer. */
#define ESCAPE_GROWTH 4

/* Returns the length of the valid UTF-8 character at @string, or 0, and stores its code. */
size_t utf8_decode(const char *string, unsigned int *code);

/* Whether @code is a control character, breaks the line or changes the direction of writing. */
bool utf8_is_control(unsigned int code);

/*
 * Writes \xNN for each byte of invalid UTF-8, of a control character, and of a
 * character that breaks the line or changes the direction of writing. A backslash
 * stays, so that systemd's own \x2d can be copied from a report into -G.
 * It never allocates, so die() can use it.
 */
char *escape_text(char *buffer, size_t size, const char *raw);

/* As escape_text(), into @arena. */
static inline const char *escape_copy(struct arena *arena, const char *raw)
{
	size_t size = (strlen(raw) + 1) * ESCAPE_GROWTH;

	return escape_text(arena_alloc(arena, size), size, raw);
}

/* The characters of valid UTF-8. */
int utf8_count(const char *text);

/* As escape_text(), and also escapes the bytes of @also. */
void put_escaped(FILE *out, const char *raw, const char *also);

/* Fits text into columns. The text must be valid UTF-8, as it is after escaping. */

/* Returns the bytes of the longest start of @text that fits @room, and takes its width off. */
size_t take_columns(const char *text, int *room);

/*
 * Returns the next line of *@text, and moves *@text past it and the blanks that follow.
 * A number stays with its unit, and with a "pid" before it. A word that is wider than @width
 * is split if @split_words, and otherwise stays whole, so that it can be pasted.
 */
const char *wrap_next(struct arena *arena, const char **text, int width, bool split_words);

#endif
