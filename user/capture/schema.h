/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The vocabulary of the capture format, which the writer and the reader share.
 * Every name here is promised for ever: add, but never rename or remove.
 */
#ifndef LOCKMOD_CAPTURE_SCHEMA_H
#define LOCKMOD_CAPTURE_SCHEMA_H

#include "model/model.h"

#define CAPTURE_FORMAT		"lockmod-capture"
#define CAPTURE_VERSION		1

#define CAPTURE_MAX_LINE	(1 << 20)
#define CAPTURE_MAX_DEPTH	16
#define CAPTURE_MAX_NAME	4096
#define CAPTURE_MAX_BUILD_ID	128
#define CAPTURE_MAX_FRAMES	1024
#define CAPTURE_MAX_LINES	64
#define CAPTURE_MAX_ENTRIES	(1 << 22)
/*
 * The memory that one batch may take: a fixed part, and a multiple of the bytes read so far.
 * The module's parameters allow batches of almost any size, but real data never compresses as
 * well as that.
 */
#define CAPTURE_MEMORY_MIB	64
#define CAPTURE_MEMORY_RATIO	100
#define CAPTURE_MAX_CLASS	128
/* A reader keeps symbols and stacks until the next header, so one is due after this many. */
#define CAPTURE_HEADER_AFTER	(1 << 14)
#define CAPTURE_MAX_CPU		65535
/* The largest integer that survives a tool which holds JSON numbers as doubles. */
#define CAPTURE_MAX_NUMBER	((1ULL << 53) - 1)

/* Release 1.1.0 wrote this before the kind of a blame row whose type has no owner field. */
#define CAPTURE_OWNERLESS	"ownerless_"

/* An entry refers only to lists that come before its own. */
enum list {
	LIST_SYMBOLS,
	LIST_STACKS,
	LIST_THREADS,
	LIST_PROCESSES,
	LIST_OBJECTS,
	LIST_LOCKS,
	LIST_ROWS,
	LIST_WAITS,
	LIST_STALLS,
	LIST_CALLERS,
	LIST_SUSPECTS,
	LIST_BLOCKED,
	LIST_SLEEPS,
	LIST_WORKLOADS,
	LIST_RUNNING,
	LIST_FACTS,

	NR_LISTS,
	/* Those before it last until the next header, and the rest for one batch. */
	FIRST_BATCH_LIST = LIST_THREADS
};

enum value_type {
	VALUE_U32,
	VALUE_COUNT,		/* uint64_t: a number while that is exact */
	VALUE_U64,		/* uint64_t: a decimal string */
	VALUE_HEX,		/* uint64_t: a hexadecimal string */
	VALUE_BOOL,
	VALUE_STATE,		/* char */
	VALUE_COMM,		/* char[COMM_SIZE] */
	VALUE_NAME,		/* const char *, which lives as long as the batch */
	VALUE_BUILD_ID,		/* as VALUE_NAME; it becomes part of a file name */
	VALUE_WORD,		/* an enum */
	VALUE_BITS,		/* unsigned int: a bit for each word */
	VALUE_TYPES,		/* likewise, but left out if it is owner_types() */
	VALUE_COUNTERS,
	VALUE_HISTOGRAM,	/* the buckets of a row */
	VALUE_REF,		/* a pointer to an entry of a list */
	VALUE_FRAMES,		/* a whole struct stack */
	VALUE_ANCHORS,		/* const struct stack *, with its symbols in place */
	VALUE_LINES,		/* the lines of a whole struct symbol */
};

/* The words for the values from 0 up to nr. */
struct vocabulary {
	const char *(*name)(unsigned int value);
	unsigned int nr;
	unsigned int unknown;	/* what a word from a later version is read as */
	bool optional;		/* the word for 0 is left out */
};

/* A field that is zero, false or NULL is left out. Arrays of fields end with no key. */
struct member {
	const char *key;
	enum value_type type;
	size_t offset;
	enum list list;		/* for VALUE_REF */
	const struct vocabulary *words;	/* for VALUE_WORD, VALUE_BITS and VALUE_TYPES */
	enum lockmod_evidence implied;	/* for evidence: what its absence means for a task */
};

/* A row is a string of columns, and may stop anywhere after its time. */
#define ROW_MIN_COLUMNS	11
#define ROW_COLUMNS	28

struct list_schema {
	const char *name;
	const struct member *fields;	/* NULL for rows, which have schema_row */
	size_t size;
	/*
	 * Each entry is one string of columns, so the order of the fields is fixed. A JSON
	 * value for each column would make reading three times slower.
	 */
	bool packed;
};

extern const struct list_schema schema_lists[NR_LISTS];
/* The list that holds a wait, by its class and by whether it has ended. */
extern const enum list schema_wait_lists[NR_WAIT_CLASSES][2];
extern const struct member schema_origin[], schema_window[], schema_snapshot[], schema_line[];
extern const struct member schema_row[ROW_COLUMNS];

/*
 * What a view may take for granted of a capture. The writer applies the same rules,
 * so that it never saves a file that cannot be read.
 */

/* Both return NULL, or what is wrong. */
const char *check_window(const struct window *window);
const char *check_entry(enum list list, const void *entry);

/* Clears the parts of @row that its kind does not have. */
void row_trim(struct row *row);

/*
 * Makes statistics consistent without changing their count or time. Those derived by
 * subtracting estimated histograms need not be.
 */
void row_mend(struct row *row);

#endif
