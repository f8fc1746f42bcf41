// SPDX-License-Identifier: GPL-2.0
#include "report/follow.h"

/* A wait is forgotten once it has not been seen for this long. Its stall comes far sooner. */
#define GENERATION (60 * NSEC_PER_SEC)

/* Returns whether the wait was known already. */
static bool remember(struct follower *follower, const struct origin *origin,
		     const struct wait *wait)
{
	const struct subject *subject = &wait->subject;
	uint64_t key[] = {
		origin->instance, subject->thread ? subject->thread->tid : 0,
		subject->lock ? subject->lock->id : 0, wait->start,
	};
	struct map_entry *entry = map_entry(&follower->recent, key, sizeof(key));
	bool known = entry->value || map_get(&follower->older, key, sizeof(key));

	entry->value = follower;
	return known;
}

static void pick(struct follower *follower, struct wait_list *list, const struct view *view,
		 const struct origin *origin, const struct wait *waits, size_t nr,
		 const struct wait *blocked, size_t nr_blocked)
{
	wait_list_free(list);
	for (size_t i = 0; i < nr; i++)
		if (view_covers(view, origin, &waits[i]) && !remember(follower, origin, &waits[i]))
			wait_list_add(list, view, origin, &waits[i]);
	for (size_t i = 0; filter_names_blocked(view->filter) && i < nr_blocked; i++)
		if (view_covers_blocked(view, origin, &blocked[i]) &&
		    !remember(follower, origin, &blocked[i]))
			wait_list_add_blocked(list, view, origin, &blocked[i]);
	wait_list_sort(list);
}

void follower_update(struct follower *follower, const struct view *view, const struct batch *batch)
{
	const struct snapshot *snapshot = batch->snapshot;

	pick(follower, &follower->ended, view, batch->origin, snapshot->stalls,
	     snapshot->nr_stalls, snapshot->sleeps, snapshot->nr_sleeps);
	pick(follower, &follower->open, view, batch->origin, snapshot->waits, snapshot->nr_waits,
	     snapshot->blocked, snapshot->nr_blocked);
	if (sub_sat(snapshot->wall, follower->generation_start) >= GENERATION) {
		map_free(&follower->older);
		follower->older = follower->recent;
		follower->recent = (struct map){};
		follower->generation_start = snapshot->wall;
	}
}

void follower_free(struct follower *follower)
{
	wait_list_free(&follower->open);
	wait_list_free(&follower->ended);
	map_free(&follower->recent);
	map_free(&follower->older);
}
