// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "report/overview.h"

static const struct view views[NR_OVERVIEW_PARTS] = {
	[OVERVIEW_TYPES]	 = { { { KEY_TYPE } }, 1 },
	[OVERVIEW_LOCKS]	 = { { { KEY_LOCK } }, 1 },
	[OVERVIEW_PROCESSES]	 = { { { KEY_PROCESS } }, 1 },
	[OVERVIEW_WAITER_STACKS] = { { { KEY_TYPE }, { KEY_STACK } }, 2 },
	[OVERVIEW_HOLDERS]	 = { { { KEY_THREAD }, { KEY_TYPE }, { KEY_CALLER } }, 3,
				     LOCKMOD_MEASURE_BLAME },
	[OVERVIEW_HOLDER_STACKS] = { { { KEY_TYPE }, { KEY_STACK } }, 2, LOCKMOD_MEASURE_BLAME },
};

struct overview *overview_new(const struct view *view)
{
	struct overview *overview = xcalloc(1, sizeof(*overview));

	for (int i = 0; i < NR_OVERVIEW_PARTS; i++) {
		struct view part = views[i];

		part.sort = FIELD_WAIT_TOTAL;
		part.max_stack = view->max_stack;
		part.until = view->until;
		part.filter = view->filter;
		report_init(&overview->parts[i], &part);
	}
	return overview;
}

void overview_add(struct overview *overview, const struct batch *batch)
{
	const struct report *types = &overview->parts[OVERVIEW_TYPES];
	uint64_t total[LOCKMOD_NR_TYPES] = {};

	if (batch->snapshot) {
		stalls_add(&overview->stalls, &types->view, batch);
		open_waits_update(&overview->open, &types->view, batch, true);
		return;
	}
	for (int i = 0; i < NR_OVERVIEW_PARTS; i++)
		report_add(&overview->parts[i], batch);
	for (size_t i = 0; i < types->groups.nr; i++)
		total[types->groups.all[i]->type] = types->groups.all[i]->stats.time;
	timeline_add(&overview->timeline, batch->window, total);
}

void overview_sort(struct overview *overview)
{
	for (int i = 0; i < NR_OVERVIEW_PARTS; i++)
		report_sort(&overview->parts[i]);
	wait_list_sort(&overview->stalls);
}

void overview_free(struct overview *overview)
{
	if (!overview)
		return;
	for (int i = 0; i < NR_OVERVIEW_PARTS; i++)
		report_free(&overview->parts[i]);
	timeline_free(&overview->timeline);
	wait_list_free(&overview->stalls);
	open_waits_free(&overview->open);
	free(overview);
}
