/* SPDX-License-Identifier: GPL-2.0 */
/* The lines of a capture, from a file or a pipe, plain or gzip. */
#ifndef LOCKMOD_CAPTURE_LINES_H
#define LOCKMOD_CAPTURE_LINES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <zlib.h>

struct lines {
	unsigned long number;	/* of the line last returned, or in error; 0 for the whole file */
	bool unterminated;	/* that line had no newline */
	bool cut;		/* the input ended inside a gzip member */
	bool nonblocking;	/* set by the user */
	bool again;		/* the last call failed only because it would have blocked */
	uint64_t bytes_read;	/* from the file, before any gzip is unpacked */
	char error[256];

	int fd;
	bool started, eof, gzip, in_member;
	z_stream zlib;
	unsigned char packed[1 << 16];
	char *text;
	size_t start, scanned, end;
};

/* Takes @fd. */
void lines_init(struct lines *lines, int fd);
void lines_uninit(struct lines *lines);

/*
 * Returns 1 with the next line that is not blank, less any byte order mark and
 * surrounding blanks; 0 at the end; or -1. It never waits for input beyond that
 * line, which stays valid until the next call.
 */
int lines_next(struct lines *lines, const char **line, size_t *len);

#endif
