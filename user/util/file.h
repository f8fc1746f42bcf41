/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKMOD_FILE_H
#define LOCKMOD_FILE_H

#include <stdbool.h>
#include <stddef.h>

/* Reads the first line of a small file, without the newline. Sets errno on failure. */
bool read_line(const char *path, char *line, size_t size);

#endif
