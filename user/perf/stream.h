/* SPDX-License-Identifier: GPL-2.0 */
/* The records of a recording, from a file or a pipe, plain or compressed. */
#ifndef LOCKMOD_PERF_STREAM_H
#define LOCKMOD_PERF_STREAM_H

#include <sys/types.h>
#include <zstd.h>

#include "util/cursor.h"
#include "util/macros.h"

/* The records that perf adds to the kernel's. */
enum {
	RECORD_ATTR		= 64,
	RECORD_TRACING_DATA	= 66,
	RECORD_BUILD_ID		= 67,
	RECORD_FINISHED_ROUND	= 68,
	RECORD_ID_INDEX		= 69,
	RECORD_AUXTRACE		= 71,
	RECORD_THREAD_MAP	= 73,
	RECORD_FEATURE		= 80,
	RECORD_COMPRESSED	= 81,
	RECORD_COMPRESSED2	= 83,
};

#define MAX_SECTION (64 << 20)

struct record {
	uint32_t type;
	uint16_t misc;
	struct cursor body;
};

struct backlog {
	char *data;
	size_t start, end, size;
};

struct stream {
	int fd;
	off_t base;		/* where the recording starts in fd; -1 in a pipe */
	uint64_t size;		/* of the recording, unless it is in a pipe */
	uint64_t from, to;	/* the offsets of the records; to is UINT64_MAX if it is not known */
	uint64_t offset;	/* of the last record, or of the one that it was compressed in */
	bool cut;		/* the records ended early */
	char error[384];

	uint64_t read_offset, to_skip;
	struct backlog raw, plain;
	char *section;
	ZSTD_DStream *zstd;
	ZSTD_inBuffer packed;
	bool draining;
};

/* Takes @fd. */
void stream_init(struct stream *stream, int fd);
void stream_uninit(struct stream *stream);

/* Goes to the first record. In a pipe, only once. */
void stream_rewind(struct stream *stream);

/* Returns 1 with a record that lasts until the next call, 0 at the end, SOURCE_AGAIN or -1. */
int stream_next(struct stream *stream, struct record *record);

/* Part of a file, which lasts until the next call. It is overrun if it is not all there. */
struct cursor stream_section(struct stream *stream, uint64_t offset, uint64_t size);

/* Sets the error, and returns -1. */
int stream_damaged(struct stream *stream, const char *what);

#endif
