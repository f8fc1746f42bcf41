/* SPDX-License-Identifier: GPL-2.0 */
/* Who lost time in a set of edges, and how much that matters beside the time that they had. */
#ifndef LOCKMOD_VICTIM_H
#define LOCKMOD_VICTIM_H

#include "graph/walk.h"

/* Less than this is no cause, whatever part of a task's time it is. */
#define NOTABLE_TIME	(250 * NSEC_PER_MSEC)

enum severity { SEVERITY_MINOR, SEVERITY_MAJOR, SEVERITY_HANG };

/* The waiters of one name. */
struct victim {
	struct edge_set edges;
	struct task_group tasks;
	double share;			/* of their time; 0 if that is not known */
	enum severity severity;
	bool short_lived;		/* they may have exited sooner, which makes the share larger */
	bool kernel;			/* they are kernel threads */
};

/* Whether an open wait is old enough to be a hang. */
bool edge_is_stuck(const struct edge *edge);

/*
 * The waiters that suffered most. It prefers programs to kernel threads, and any others to those
 * whose hash is @culprit. If no waiter is known, its tasks are all zeroes.
 */
struct victim victim_find(struct arena *arena, const struct graph *graph,
			  const struct edge_set *edges, uint64_t culprit);

#endif
