/* SPDX-License-Identifier: GPL-2.0 */
/* A recording as perf stores it: its records, and what it says about itself. */
#ifndef LOCKMOD_PERF_HEADER_H
#define LOCKMOD_PERF_HEADER_H

#include <linux/perf_event.h>
#include <sys/types.h>
#include <zstd.h>

#include "util/cursor.h"
#include "util/map.h"

/* The records of a recording, from a file or a pipe, plain or compressed. */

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

/* Where the fields of the two tracepoints are, from a recording's tracing data. */
enum tracepoint {
	CONTENTION_BEGIN,
	CONTENTION_END,
	NR_TRACEPOINTS
};

/* The flags of a begin. */
#define LCB_F_SPIN	(1U << 0)
#define LCB_F_READ	(1U << 1)
#define LCB_F_WRITE	(1U << 2)
#define LCB_F_RT	(1U << 3)
#define LCB_F_PERCPU	(1U << 4)
#define LCB_F_MUTEX	(1U << 5)

struct raw_field {
	uint32_t offset, size;
};

/* All zeroes if the tracepoint was not recorded. */
struct layout {
	uint64_t id;
	struct raw_field context, pid, lock;
	struct raw_field value;		/* flags, or ret */
};

extern const char *const tracepoint_names[NR_TRACEPOINTS];

/* Returns what is wrong with @data, or NULL. */
const char *tracing_read(struct cursor data, struct layout layouts[NR_TRACEPOINTS]);

/* Sets raw->overrun if the field is not there. */
uint64_t raw_field_value(struct cursor *raw, struct raw_field field);

/* What a recording says about itself. A file has it in sections, and a pipe in records. */

/* The magic is a 64-bit number. */
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
#define PERF_MAGIC		"PERFILE2"
#define PERF_MAGIC_SWAPPED	"2ELIFREP"
#else
#define PERF_MAGIC		"2ELIFREP"
#define PERF_MAGIC_SWAPPED	"PERFILE2"
#endif
#define PIPE_HEADER_SIZE	16

/* One of the file descriptors that perf opened. */
struct channel {
	const struct perf_event_attr *attr;
	bool indexed;		/* the next two are known */
	uint32_t buffer;
	int32_t cpu;		/* -1 for any */
};

struct kernel_map {
	uint64_t start, size;
	const char *build_id;	/* NULL if unknown */
};

struct header {
	const struct perf_event_attr **attrs;
	size_t nr_attrs;
	struct map channels;		/* by id */
	struct layout layouts[NR_TRACEPOINTS];
	bool has_tracing_data;
	bool cut;			/* sections are missing from the end of the file */

	const char *host, *release, *arch;	/* NULL if unknown */
	uint32_t nr_cpus;		/* online; likewise 0 */
	bool all_tasks, filtered, per_thread;
	uint64_t wall_offset;		/* from the events' clock; 0 if unknown */

	const char *anchor;		/* a symbol of the kernel, or NULL */
	uint64_t anchor_address;
	struct kernel_map kernel;
	struct map modules;		/* struct kernel_map, by name */
};

/* Leaves the stream at its first record. All that can fail do so through the stream. */
int header_read_file(struct header *header, struct stream *stream);

/* Ignores the records that are not about the recording as a whole. */
int header_add_record(struct header *header, struct stream *stream, struct record *record);

/* Returns NR_TRACEPOINTS for any other event. */
enum tracepoint header_tracepoint(const struct header *header, const struct perf_event_attr *attr);

/* Fails unless every begin and every end was to be recorded. */
int header_check(const struct header *header, struct stream *stream);

/* Whether that was so for every task on every CPU. */
bool header_sees_all(const struct header *header);

void header_free(struct header *header);

#endif
