/* SPDX-License-Identifier: GPL-2.0 */
/* The usual views of an incident, all built in one pass and under one filter. */
#ifndef LOCKMOD_OVERVIEW_H
#define LOCKMOD_OVERVIEW_H

#include "graph/graph.h"
#include "report/timeline.h"

enum overview_part {
	OVERVIEW_TYPES,
	OVERVIEW_LOCKS,
	OVERVIEW_PROCESSES,
	OVERVIEW_WAITER_STACKS,
	OVERVIEW_HOLDERS,		/* by thread and function */
	OVERVIEW_HOLDER_CGROUPS,	/* by name and workload */
	OVERVIEW_HOLDER_STACKS,
	OVERVIEW_SLEEPS,		/* by cause and device */
	NR_OVERVIEW_PARTS
};

struct overview {
	struct report parts[NR_OVERVIEW_PARTS];
	struct timeline timeline;
	struct graph graph;
	struct wait_list ended[NR_WAIT_CLASSES]; /* the longest, in order */
};

/* Takes the filter, the depth of stacks and max_groups, which is not 0, from @view. */
struct overview *overview_new(const struct view *view);
void overview_add(struct overview *overview, const struct batch *batch);

/* No batch may follow. */
void overview_finish(struct overview *overview);
void overview_free(struct overview *overview);

#endif
