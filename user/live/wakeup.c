// SPDX-License-Identifier: GPL-2.0
#include "live/deadlock.h"
#include "model/resource.h"
#include "model/subject.h"

struct sleepers {
	size_t nr, unchanged;
	uint64_t longest;
	bool disturbed;			/* the lock is held, or some waiter may be awake */
};

static struct sleepers *sleepers_of(struct map *locks, const struct wait *wait)
{
	struct lock_key key = lock_key(&wait->subject);

	return map_value(locks, &key, sizeof(key), sizeof(struct sleepers));
}

/* A waiter that is left out may be the one that was woken. */
static void find_sleepers(struct map *locks, const struct reply *look)
{
	array_for_each(wait, look->waits, look->nr_waits) {
		struct sleepers *sleepers;

		if (!wait->subject.lock)
			continue;
		sleepers = sleepers_of(locks, wait);
		sleepers->nr++;
		sleepers->longest = max_u64(sleepers->longest, span_length(wait));
		if (wait->subject.holder.reason != LOCKMOD_REASON_HANDOVER || !wait->subject.thread ||
		    !wait->state || wait->state == 'R' || !wait->switches || look->status.left_out)
			sleepers->disturbed = true;
	}
}

bool lost_wakeup_suspected(const struct reply *first)
{
	scoped_map locks = {};

	find_sleepers(&locks, first);
	map_for_each(entry, &locks) {
		const struct sleepers *sleepers = entry->value;

		if (!sleepers->disturbed && sleepers->longest >= DEADLOCK_DELAY)
			return true;
	}
	return false;
}

static struct map_entry *sleep_entry(struct map *sleeps, const struct wait *wait)
{
	const struct subject *subject = &wait->subject;
	uint64_t key[] = {
		subject->thread ? subject->thread->tid : 0, lock_key(subject).id,
		wait->start, wait->switches,
	};

	return map_entry(sleeps, key, sizeof(key));
}

void lost_wakeup_confirm(const struct reply *first, struct reply *second)
{
	scoped_map before = {}, after = {}, sleeps = {};

	if (!looks_comparable(first, second))
		return;
	find_sleepers(&before, first);
	find_sleepers(&after, second);
	for (size_t i = 0; i < first->nr_waits; i++)
		sleep_entry(&sleeps, &first->waits[i])->value = &first->waits[i];
	for (size_t i = 0; i < second->nr_waits; i++)
		if (second->waits[i].subject.lock && sleep_entry(&sleeps, &second->waits[i])->value)
			sleepers_of(&after, &second->waits[i])->unchanged++;

	array_for_each(wait, second->waits, second->nr_waits) {
		const struct sleepers *old, *new;

		if (!wait->subject.lock)
			continue;
		old = sleepers_of(&before, wait);
		new = sleepers_of(&after, wait);
		wait->lost_wakeup = !old->disturbed && !new->disturbed && new->nr == old->nr &&
				    new->unchanged == new->nr;
	}
}
