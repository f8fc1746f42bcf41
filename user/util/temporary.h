/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKMOD_TEMPORARY_H
#define LOCKMOD_TEMPORARY_H

#include <stddef.h>

/* Reads a pipe to its end, and closes it. Returns a file with its contents, or -1 with @error. */
int copy_to_temporary(int from, char *error, size_t size);

#endif
