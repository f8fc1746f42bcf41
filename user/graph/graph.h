/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The wait-for graph of a whole record, in bounded memory. It has every edge, whatever the
 * filter says, since the way from a victim to its culprit leads through other tasks' waits.
 */
#ifndef LOCKMOD_WAIT_GRAPH_H
#define LOCKMOD_WAIT_GRAPH_H

#include "graph/set.h"
#include "model/clocks.h"
#include "report/report.h"

struct graph {
	struct report report;		/* the totals and the open waits, under the filter */
	struct clocks clocks;
	bool blurred;			/* the module summed waits in which a burst can hide */
	bool folded;			/* light edges were summed, to save memory */
	uint64_t left_out;		/* and this much waiting is then only in the totals */

	/* Set by graph_finish(). */
	struct edge_set all;

	/* Private. */
	struct edge *edges;
	size_t nr_edges;
	struct map by_fold_key;		/* its arena holds the edges' subjects */
	struct pins pins;
	struct map recorded;		/* by boot */
	struct map by_waiter;		/* by boot and tid; its arena holds the sets */
};

/* Takes the filter and the end from @view. */
void graph_init(struct graph *graph, const struct view *view);
void graph_add(struct graph *graph, const struct batch *batch);

/* Adds the waits that are open at the end. No batch may follow. */
void graph_finish(struct graph *graph);
void graph_free(struct graph *graph);

/* The edges on which @task waits; never NULL. */
const struct edge_set *graph_waits_of(const struct graph *graph, const char *boot,
				      const struct task *task);

/* The time that the windows of @boot cover. */
uint64_t graph_recorded(const struct graph *graph, const char *boot);

/* How long before the end of the record a moment of @boot was, whatever steps the clock took. */
uint64_t graph_age(const struct graph *graph, const char *boot, uint64_t monotonic);

#endif
