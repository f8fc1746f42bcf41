/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The file that a run writes. A regular file is replaced atomically, and only by
 * output_close(): until then the data is in a temporary file beside it, which goes
 * if the program exits or a signal ends it. What was committed stays even then, as
 * NAME.partial-XXXXXX. Every failure ends the program.
 */
#ifndef LOCKMOD_OUTPUT_H
#define LOCKMOD_OUTPUT_H

#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>
#include <zlib.h>

#include "util/macros.h"

/*
 * NULL and "-" are stdout. A new file gets @mode less the umask, and a replaced one
 * keeps those of its permissions that @mode has. With @in_place the file is written
 * directly, for output that someone follows. One output can be open at a time.
 */
FILE *output_open(const char *path, mode_t mode, bool in_place);
void output_flush(FILE *out);

/* Flushes, and marks all that was written so far as worth keeping by itself. */
void output_commit(FILE *out);

/* Returns the name that it got, which after a hang-up is not that of an older file. */
const char *output_close(FILE *out);

/* Reports that a write to the output failed with the errno value @error. */
__noreturn void output_fail(int error);

/* Compresses into the descriptor of @out, which gzclose() leaves open. Ends the program on failure. */
gzFile gzip_open(FILE *out);

#endif
