/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKMOD_SYMBOLS_UNPACK_H
#define LOCKMOD_SYMBOLS_UNPACK_H

/*
 * Opens a regular file. If it is compressed with xz, zstd or gzip, the result is a
 * copy in memory of what it holds. Returns a descriptor, or -1 with @error set.
 */
int unpack_open(const char *path, char *error);

#endif
