/* SPDX-License-Identifier: GPL-2.0 */
/* The events of a recording. */
#ifndef LOCKMOD_PERF_RECORDING_H
#define LOCKMOD_PERF_RECORDING_H

#include "model/model.h"
#include "perf/header.h"

/* What is kept of a record until its turn comes. */
#define MAX_FRAMES	128
#define MAX_CPUS	65536

enum event_kind {
	EVENT_BEGIN,
	EVENT_END,
	EVENT_COMM,
	EVENT_EXEC,
	EVENT_FORK,
	EVENT_EXIT,
	EVENT_LOSS,	/* the next events of this CPU were lost */
	EVENT_ROUND,	/* perf has read all its buffers once more; it has no time */
};

struct event {
	uint64_t time;			/* 0 for what was so before the recording */
	enum event_kind kind;
	uint32_t cpu;
	uint32_t tgid, tid;		/* as perf saw them */
	union {
		struct {
			uint64_t lock, cgroup;
			uint32_t pid;	/* on the host, and valid even in an exiting task */
			uint32_t value;	/* flags, or ret */
		};
		char comm[COMM_SIZE];
		uint32_t parent;
	};
	bool in_interrupt;
	uint32_t nr_frames;
	uint64_t frames[MAX_FRAMES];	/* a copy has only nr_frames of them */
};

/*
 * Puts the events of all CPUs in order of time. perf reads its buffers in rounds, so no
 * event is older than the newest of the round before the last.
 */

/* Begins as all zeroes. */
struct order {
	struct queued_event *events;
	size_t next, nr_ready, nr;
	size_t bytes;
	uint64_t serial;
	uint64_t newest;	/* of all */
	uint64_t round_end;	/* the newest when the last round ended */
	uint64_t complete;	/* no more events are due from before this */
	bool overflowed;	/* some had to be let go before their round had ended */
};

/* Only when order_peek() gives NULL. */
void order_add(struct order *order, const struct event *event);
void order_finish(struct order *order);

/* The next event, or NULL if more must be added first. */
const struct event *order_peek(const struct order *order);
void order_pop(struct order *order);

void order_free(struct order *order);

/* A recording's events, in the order in which perf wrote them. */
#define MAX_SITES 32

/* The times in which some CPU's events were lost, sorted and apart. */
struct gaps {
	struct gap {
		uint64_t from, to;
	} *all;
	size_t nr;
};

bool gaps_overlap(const struct gaps *gaps, uint64_t from, uint64_t to);

struct recording {
	struct stream stream;
	struct header header;
	struct map cgroups;	/* paths, by id */
	struct map buffers;	/* what each of perf's ring buffers has had so far */
	struct gaps gaps;
	uint64_t lost;		/* events */
	uint64_t last_time;
	uint64_t sites[MAX_SITES];	/* some of the places from which begins came */
	size_t nr_sites;
	bool guessed;		/* the layouts are not from tracing data */
	bool surveyed;		/* it has been read once, and all of the above is final */
};

/* Returns as stream_next() does. */
int recording_next(struct recording *recording, struct event *event);

/* Reads a file through, so that losses are known before the events that they affect. */
int recording_survey(struct recording *recording);

void recording_free(struct recording *recording);

#endif
