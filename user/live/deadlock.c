// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "live/deadlock.h"
#include "model/resource.h"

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
