// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "why/overview.h"

static const struct view views[NR_OVERVIEW_PARTS] = {
	[OVERVIEW_TYPES]	 = { { { KEY_TYPE } }, 1 },
	[OVERVIEW_LOCKS]	 = { { { KEY_LOCK } }, 1 },
	[OVERVIEW_PROCESSES]	 = { { { KEY_PROCESS }, { KEY_WORKLOAD } }, 2 },
	[OVERVIEW_WAITER_STACKS] = { { { KEY_TYPE }, { KEY_STACK } }, 2 },
	[OVERVIEW_HOLDERS]	 = { { { KEY_THREAD }, { KEY_TYPE }, { KEY_CALLER } }, 3,
				     LOCKMOD_MEASURE_BLAME },
	[OVERVIEW_HOLDER_CGROUPS] = { { { KEY_COMM }, { KEY_WORKLOAD, ROLE_HOLDER } }, 2,
				      LOCKMOD_MEASURE_BLAME },
	[OVERVIEW_HOLDER_STACKS] = { { { KEY_TYPE }, { KEY_STACK } }, 2, LOCKMOD_MEASURE_BLAME },
	[OVERVIEW_SLEEPS]	 = { { { KEY_CAUSE }, { KEY_DEVICE } }, 2, .waits = VIEW_SLEEPS },
};

struct overview *overview_new(const struct view *view)
{
	struct overview *overview = xcalloc(1, sizeof(*overview));

	for (int i = 0; i < NR_OVERVIEW_PARTS; i++) {
		struct view part = view_part(&views[i], view);

		/* A flame graph shows all its groups, and a table only the first few. */
		part.max_groups = view->max_groups * (view_has_key(&part, KEY_STACK) ? 8 : 1);
		report_init(&overview->parts[i], &part);
	}
	graph_init(&overview->graph, view);
	return overview;
}

void overview_add(struct overview *overview, const struct batch *batch)
{
	const struct report *types = &overview->parts[OVERVIEW_TYPES];
	uint64_t total[NR_TYPES] = {};

	graph_add(&overview->graph, batch);
	if (batch->snapshot) {
		for_each_wait(wait, batch->snapshot)
			if (wait->ended && view_covers(&types->view, batch->origin, wait))
				wait_list_add(&overview->ended[wait->class], &types->view,
					      batch->origin, wait);
		array_for_each(list, overview->ended, NR_WAIT_CLASSES)
			if (list->nr > types->view.max_groups)
				wait_list_truncate(list, types->view.max_groups / 2);
		return;
	}
	for (int i = 0; i < NR_OVERVIEW_PARTS; i++)
		report_add(&overview->parts[i], batch);
	for (size_t i = 0; i < types->groups.nr; i++)
		total[types->groups.all[i]->type] = types->groups.all[i]->stats.time;
	timeline_add(&overview->timeline, batch->window, total);
}

void overview_finish(struct overview *overview)
{
	for (int i = 0; i < NR_OVERVIEW_PARTS; i++)
		report_sort(&overview->parts[i]);
	for (int class = 0; class < NR_WAIT_CLASSES; class++)
		wait_list_sort(&overview->ended[class]);
	graph_finish(&overview->graph);
}

void overview_free(struct overview *overview)
{
	if (!overview)
		return;
	for (int i = 0; i < NR_OVERVIEW_PARTS; i++)
		report_free(&overview->parts[i]);
	for (int class = 0; class < NR_WAIT_CLASSES; class++)
		wait_list_free(&overview->ended[class]);
	graph_free(&overview->graph);
	free(overview);
}
