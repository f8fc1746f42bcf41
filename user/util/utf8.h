/* SPDX-License-Identifier: GPL-2.0 */
/* Decodes UTF-8, and escapes what is not printable. It never allocates, so die() can use it. */
#ifndef LOCKMOD_UTF8_H
#define LOCKMOD_UTF8_H

#include <stdbool.h>
#include <stdio.h>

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
 */
char *escape_text(char *buffer, size_t size, const char *raw);

/* The characters of valid UTF-8. */
int utf8_count(const char *text);

/* As escape_text(), and also escapes the bytes of @also. */
void put_escaped(FILE *out, const char *raw, const char *also);

#endif
