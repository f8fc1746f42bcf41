/* SPDX-License-Identifier: GPL-2.0 */
/* A recording's events, in the order in which perf wrote them. */
#ifndef LOCKMOD_PERF_RECORDING_H
#define LOCKMOD_PERF_RECORDING_H

#include "perf/event.h"
#include "perf/header.h"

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
