/* SPDX-License-Identifier: GPL-2.0 */
/* Capture files, and the sources that combine and redact them. See docs/capture.md. */
#ifndef LOCKMOD_CAPTURE_H
#define LOCKMOD_CAPTURE_H

#include <stdio.h>

#include "model/clocks.h"

/*
 * Reads @path, or standard input for "-", plain or gzip. Never NULL: errors come
 * from next(), which does not block. Each batch is delivered as soon as it is whole,
 * unless @clocks is given: then it first adds the end of each boot there.
 * What the file repeats counts once, as in capture_merge().
 */
struct source *capture_open(const char *path, struct clocks *clocks);

/* Likewise. It takes @fd. */
struct source *capture_open_fd(int fd, const char *name, struct clocks *clocks);

/* Tells a source what it need not decode. */
struct time_filter {
	/* Whether a batch that ends at @end can be of use. If not, no earlier one can either. */
	bool (*wants)(struct time_filter *filter, const char *boot, struct reading end);
};

/*
 * The same for a file of a spool, which may stop after any batch without being cut short. It
 * takes @fd, blocks, and does not look for repeats. @filter may be NULL.
 */
struct source *capture_open_part(int fd, const char *name, struct time_filter *filter);

/* Adds the end of each boot to @clocks. It takes @fd, and stops quietly at damage. */
void capture_find_ends(int fd, struct clocks *clocks);

/* Likewise finds the end of the first batch. Returns its boot, or NULL if there is none. */
const char *capture_find_first(int fd, struct reading *first);

/* Whether @path is a regular file that begins as a capture does. */
bool capture_recognise(const char *path);

/*
 * Merges by wall time, and within one boot by monotonic time.
 * Windows and stalls of one module instance that arrive
 * twice count once. The result owns the sources, but not the array.
 */
struct source *capture_merge(struct source **sources, size_t nr);

/* Removes addresses and identifying names. The result owns @source. */
struct source *redact_source(struct source *source);

struct capture_writer;

/* Never NULL. The caller closes @out after the writer. For @gzip it must have a descriptor. */
struct capture_writer *capture_writer_open(FILE *out, bool gzip);

/* Writes and flushes a batch. Returns 0 or -errno; an error is final. */
int capture_write(struct capture_writer *writer, const struct batch *batch);

/* Writes the end record and frees @writer. Returns 0, or the first -errno. */
int capture_writer_close(struct capture_writer *writer);

#endif
