/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a view may take for granted of a capture. The writer applies the same rules,
 * so that it never saves a file that cannot be read.
 *
 * Each function returns NULL, or what is wrong.
 */
#ifndef LOCKMOD_CAPTURE_CHECK_H
#define LOCKMOD_CAPTURE_CHECK_H

#include "capture/schema.h"

const char *check_window(const struct window *window);
const char *check_entry(enum list list, const void *entry);

/* Clears the parts of @row that its kind does not have. */
void row_trim(struct row *row);

#endif
