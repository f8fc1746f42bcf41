/* SPDX-License-Identifier: GPL-2.0 */
/* From the bytes of a capture to its lines, and from those to the model. */
#ifndef LOCKMOD_CAPTURE_DECODE_H
#define LOCKMOD_CAPTURE_DECODE_H

#include <json.h>
#include <zlib.h>

#include "capture/schema.h"
#include "model/intern.h"

/* The lines of a capture, from a file or a pipe, plain or gzip. */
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

/* Turns the JSON values of a capture into the model. Failure is -1, with error set. */

/* Holds pointers if entries can be referred to, and otherwise the entries themselves. */
struct decoded_list {
	void *items;
	size_t nr;
	size_t nr_skipped;	/* entries of kinds that this version does not know */
};

/* All zeroes is a new decoder. */
struct decoder {
	struct decoded_list lists[NR_LISTS];
	struct arena arena;	/* what belongs to the batch */
	struct pins pins;	/* the symbols and stacks in the lists */
	uint64_t file_size;	/* as far as it was read; the caller keeps this current */
	uint64_t memory;	/* that the lists take */
	uint64_t stack_memory;	/* the part of that for symbols and stacks */
	char error[256];
};

/* An absent key gives 0. */
int decode_integer(struct decoder *decoder, json_object *object, const char *key, uint64_t *value);

/* Sets the @fields of @out that @object has. */
int decode_fields(struct decoder *decoder, json_object *object, const struct member *fields,
		  void *out);

/* Appends the entries of a record to its list. */
int decode_list(struct decoder *decoder, json_object *record, enum list id);

/* Empties the batch, and the lists from @first on. */
void decoder_reset(struct decoder *decoder, enum list first);
void decoder_free(struct decoder *decoder);

#endif
