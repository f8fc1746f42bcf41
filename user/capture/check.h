/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a view may take for granted of a capture. The writer applies the same rules,
 * so that it never saves a file that cannot be read.
 */
#ifndef LOCKMOD_CAPTURE_CHECK_H
#define LOCKMOD_CAPTURE_CHECK_H

#include "capture/schema.h"

/* Both return NULL, or what is wrong. */
const char *check_window(const struct window *window);
const char *check_entry(enum list list, const void *entry);

/* Clears the parts of @row that its kind does not have. */
void row_trim(struct row *row);

/*
 * Makes statistics consistent without changing their count or time. Those derived by
 * subtracting estimated histograms need not be.
 */
void row_mend(struct row *row);

#endif
