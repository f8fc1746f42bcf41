/* SPDX-License-Identifier: GPL-2.0 */
/* A directory of rotating captures. See docs/capture.md. */
#ifndef LOCKMOD_SPOOL_H
#define LOCKMOD_SPOOL_H

#include "capture/capture.h"

#define SPOOL_MIN_SIZE	(UINT64_C(64) << 10)

/*
 * As capture_open(), but @path may also be a spool. That skips the files and batches that
 * @filter, if any, does not want. The filter is first asked in next().
 */
struct source *spool_or_capture_open(const char *path, struct clocks *clocks,
				     struct time_filter *filter);

/* Whether @path is a directory with files of a spool in it. */
bool spool_recognise(const char *path);

struct spool_writer;

/* Makes the directory if need be, and locks it, or else ends the program. */
struct spool_writer *spool_writer_open(const char *path, uint64_t limit);

/* Adds what the spool did not have when it was opened. It never touches the disk. */
void spool_add(struct spool_writer *writer, const struct batch *batch);

/* Writes what was added, and may block for good. What fails is noted, and tried again later. */
void spool_flush(struct spool_writer *writer);

/* Frees @writer. Returns 0, or -errno if something is still not on the disk. */
int spool_writer_close(struct spool_writer *writer);

#endif
