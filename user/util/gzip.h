/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKMOD_GZIP_H
#define LOCKMOD_GZIP_H

#include <stdio.h>
#include <zlib.h>

/* Compresses into the descriptor of @out, which gzclose() leaves open. Ends the program on failure. */
gzFile gzip_open(FILE *out);

#endif
