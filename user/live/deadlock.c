// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "live/deadlock.h"
#include "model/resource.h"
#include "model/subject.h"

static bool is_stuck(const struct wait *wait, const struct reply *first)
{
	return wait->subject.thread && wait->subject.lock && wait->subject.holder.task &&
	       wait->state != 'R' && wait->start < first->status.now;
}

/* A copy of the waits, in which a suspect that is a fact is the holder. No other counts. */
static struct wait *with_owners(const struct reply *look)
{
	struct wait *waits = xcalloc(look->nr_waits, sizeof(*waits));
	scoped_map owners = {};

	for (size_t i = look->nr_suspects; i--;) {
		struct subject *subject = &look->suspects[i].subject;

		if (subject->holder.evidence == LOCKMOD_EVIDENCE_OWNER)
			lock_entry(&owners, subject)->value = &subject->holder;
	}
	for (size_t i = 0; i < look->nr_waits; i++) {
		struct subject *subject = &waits[i].subject;
		const struct holder *owner;

		waits[i] = look->waits[i];
		owner = lacks_holder(subject) ? lock_entry(&owners, subject)->value : NULL;
		if (owner)
			subject->holder = *owner;
	}
	return waits;
}

/* Returns one wait of each cycle on which all are stuck, and cuts @next at the others. */
static size_t *stuck_cycles(const struct wait *waits, size_t nr, const struct reply *first,
			    size_t *next, size_t *nr_cycles)
{
	for (size_t i = 0; i < nr; i++)
		if (!is_stuck(&waits[i], first))
			next[i] = NO_NODE;
	return find_cycles(next, nr, nr_cycles);
}

bool deadlock_suspected(const struct reply *first)
{
	struct wait *waits __scoped = with_owners(first);
	size_t *next __scoped = wait_successors(waits, first->nr_waits, NULL, 0), nr_cycles;

	free(stuck_cycles(waits, first->nr_waits, first, next, &nr_cycles));
	return nr_cycles;
}

static struct map_entry *link_entry(struct map *links, const struct wait *wait)
{
	const struct subject *subject = &wait->subject;
	uint64_t key[] = {
		subject->thread->tid, subject->lock->id, wait->start,
		subject->holder.task->tid, subject->holder.task->start,
	};

	return map_entry(links, key, sizeof(key));
}

void deadlock_confirm(const struct reply *first, struct reply *second)
{
	struct wait *before __scoped = with_owners(first), *after __scoped = with_owners(second);
	size_t *next __scoped = wait_successors(after, second->nr_waits, NULL, 0);
	size_t *cycles, nr_cycles;
	scoped_map links = {};

	if (!looks_comparable(first, second))
		return;

	for (size_t i = 0; i < first->nr_waits; i++)
		if (is_stuck(&before[i], first))
			link_entry(&links, &before[i])->value = &before[i];
	for (size_t i = 0; i < second->nr_waits; i++)
		if (is_stuck(&after[i], first) && !link_entry(&links, &after[i])->value)
			next[i] = NO_NODE;

	cycles = stuck_cycles(after, second->nr_waits, first, next, &nr_cycles);
	for (size_t i = 0; i < nr_cycles; i++)
		for (size_t at = cycles[i]; !second->waits[at].deadlocked; at = next[at])
			second->waits[at].deadlocked = true;
	free(cycles);
}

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
