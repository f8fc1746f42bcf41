/* SPDX-License-Identifier: GPL-2.0 */
/* What is kept of a record until its turn comes. */
#ifndef LOCKMOD_PERF_EVENT_H
#define LOCKMOD_PERF_EVENT_H

#include "model/model.h"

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

#endif
