/* SPDX-License-Identifier: GPL-2.0 */
/* Fits text into columns. The text must be valid UTF-8, as it is after escaping. */
#ifndef LOCKMOD_WRAP_H
#define LOCKMOD_WRAP_H

#include <stdbool.h>

#include "util/alloc.h"

/* Returns the bytes of the longest start of @text that fits @room, and takes its width off. */
size_t take_columns(const char *text, int *room);

/*
 * Returns the next line of *@text, and moves *@text past it and the blanks that follow.
 * A number stays with its unit, and with a "pid" before it. A word that is wider than @width
 * is split if @split_words, and otherwise stays whole, so that it can be pasted.
 */
const char *wrap_next(struct arena *arena, const char **text, int width, bool split_words);

#endif
