/* SPDX-License-Identifier: GPL-2.0 */
/* What a recording's waits become: names, rows and single waits. */
#ifndef LOCKMOD_PERF_TALLY_H
#define LOCKMOD_PERF_TALLY_H

#include <sys/queue.h>

#include "model/intern.h"
#include "perf/recording.h"
#include "symbols/table.h"

/* Names for a recording's addresses, from symbols that are shown to be its kernel's. */

/* Begins as all zeroes, which names nothing. */
struct names {
	const struct header *header;
	struct table kernel, modules;
	uint64_t slide;
	struct map same_modules;	/* struct kernel_map, by name: those that have not moved */
	bool is_running;		/* they are the running kernel's, which has not moved */
	struct intern_cache stacks, frames;
};

/* Fails, through the stream, only if a file that the user gave is of no use. */
int names_init(struct names *names, struct recording *recording, const struct symbol_options *options);
void names_uninit(struct names *names);

/* NULL without frames. */
const struct stack *names_stack(struct names *names, const uint64_t *frames, size_t nr);

/* NULL unless the lock is static. */
const struct symbol *names_lock(const struct names *names, uint64_t address);

/* For the origin. */
const struct stack *names_anchors(const struct names *names);

/* The rows of one window, and the waits of the snapshot after it. */

/* A task as it began to wait. */
struct party {
	struct task thread;
	struct process process;
	const struct stack *stack;
	uint64_t versions[2];	/* of the thread and of its leader */
	uint32_t cpu;
};

/* From one acquisition of a spinning lock to the next. All zeroes is one by nobody known. */
struct hold {
	enum lockmod_reason reason;
	struct party party;
	uint64_t start;
};

struct open_wait {
	enum lockmod_type type;
	uint64_t lock, start;
	struct party party;

	/* For pairing.c. */
	TAILQ_ENTRY(open_wait) in_all;
	uint32_t pid;
	uint64_t spin, spin_start;
	uint64_t losses;	/* of its CPU, at the start */
	bool spinning, slept;
	bool early;		/* its end may have come before all CPUs were recording */

	/* For queue.c. */
	TAILQ_ENTRY(open_wait) in_queue;
	struct lock_queue *queue;
	uint64_t charged;	/* until then */
	enum lockmod_reason charged_to;
	struct hold main_hold;
	uint64_t main_time;
};

struct tally {
	struct names *names;
	uint64_t wall_offset;
	struct map index;	/* of rows. Its arena has all that the subjects point to */
	struct row *rows;
	struct wait *waits;
	size_t nr_rows, nr_waits;
	uint64_t counters[LOCKMOD_NR_COUNTERS];
	uint64_t last_serial;
};

#define STALL_MIN (10 * NSEC_PER_MSEC)

void tally_ended(struct tally *tally, const struct open_wait *wait, uint64_t end, bool aborted);
void tally_blame(struct tally *tally, const struct open_wait *wait, const struct hold *hold,
		 const struct stats *stats);
/* @hold may be NULL. */
void tally_open(struct tally *tally, const struct open_wait *wait, const struct hold *hold,
		uint64_t now);

/* Whether the window should end early, so that memory stays bounded. */
bool tally_is_full(const struct tally *tally);

void tally_reset(struct tally *tally);
void tally_free(struct tally *tally);

#endif
