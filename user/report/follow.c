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
		lock_key(subject).id, wait->start,
	};
	struct map_entry *entry = map_entry(&follower->recent, key, sizeof(key));
	bool known = entry->value || map_get(&follower->older, key, sizeof(key));

	entry->value = follower;
	return known;
}

static void pick(struct follower *follower, const struct view *view, const struct batch *batch,
		 bool ended)
{
	struct wait_list *list = ended ? &follower->ended : &follower->open;

	wait_list_free(list);
	for_each_wait(wait, batch->snapshot)
		if (wait->ended == ended && (!is_sleep(wait) || filter_names_blocked(view->filter)) &&
		    view_covers(view, batch->origin, wait) && !remember(follower, batch->origin, wait))
			wait_list_add(list, view, batch->origin, wait);
	wait_list_sort(list);
}

void follower_update(struct follower *follower, const struct view *view, const struct batch *batch)
{
	const struct snapshot *snapshot = batch->snapshot;

	pick(follower, view, batch, true);
	pick(follower, view, batch, false);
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
