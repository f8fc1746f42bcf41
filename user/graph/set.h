/* SPDX-License-Identifier: GPL-2.0 */
/* Sets of edges, their sums, and the tasks in them. All memory is the arena's. */
#ifndef LOCKMOD_EDGE_SET_H
#define LOCKMOD_EDGE_SET_H

#include "graph/edge.h"

/* Begins as all zeroes. */
struct edge_set {
	const struct edge **edges;
	size_t nr;
	const struct edge *heaviest;
	uint64_t times[NR_EDGE_MEASURES];
	uint64_t time;			/* by the measure that has seen most of the waiting */
	uint64_t max;			/* the longest wait */
};

struct edge_sets {
	struct edge_set *sets;
	size_t nr;
};

#define for_each_edge(each, set) \
	for (const struct edge *const *each##_at = (set)->edges, *each; \
	     each##_at && each##_at < (set)->edges + (set)->nr && (each = *each##_at); each##_at++)

#define for_each_set(each, all) \
	for (struct edge_set *each = (all)->sets; each && each < (all)->sets + (all)->nr; each++)

/* Edges with equal keys belong together. One with the key 0 is left out. */
typedef uint64_t edge_key_fn(const struct edge *edge);

edge_key_fn by_boot, by_resource, by_pool, by_waiter, by_blocker;

void edge_set_add(struct arena *arena, struct edge_set *set, const struct edge *edge);
void edge_set_add_all(struct arena *arena, struct edge_set *set, const struct edge_set *more);

/* A set for each key, heaviest first. */
struct edge_sets edge_set_split(struct arena *arena, const struct edge_set *set, edge_key_fn *key);

/* The first of those, or an empty set. */
struct edge_set edge_set_main(struct arena *arena, const struct edge_set *set, edge_key_fn *key);

struct span {
	uint64_t start, end;		/* monotonic */
	uint64_t wall;			/* at end */
};

/* From the first wait to the last, exactly if nearly all of them are known one by one. */
struct span edge_set_span(const struct edge_set *set);

#define MAX_NAMED_PIDS 3

/* The waiters of a set, or its blockers. */
struct task_group {
	const struct task *task;	/* the one with most time; NULL if there is none */
	const struct process *process;	/* of that task, or NULL */
	size_t nr_tasks, nr_processes;
	uint32_t pids[MAX_NAMED_PIDS];	/* the first few */
	bool folded;			/* nr_tasks is an estimate, and the processes are not known */
	bool same_comm;			/* all have the task's own name */
};

struct task_group edge_set_tasks(const struct edge_set *set, enum role role);

#endif
