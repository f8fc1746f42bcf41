/* SPDX-License-Identifier: GPL-2.0 */
/* Reading files and pipes. */
#ifndef LOCKMOD_FILE_H
#define LOCKMOD_FILE_H

#include <stdbool.h>
#include <stddef.h>

/* Reads the first line of a small file, without the newline. Sets errno on failure. */
bool read_line(const char *path, char *line, size_t size);

/* Reads a pipe to its end, and closes it. Returns a file with its contents, or -1 with @error. */
int copy_to_temporary(int from, char *error, size_t size);

#endif
