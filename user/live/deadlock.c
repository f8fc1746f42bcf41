// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "live/deadlock.h"
#include "model/graph.h"
#include "model/subject.h"

static bool is_stuck(const struct wait *wait, const struct reply *first)
{
	return wait->subject.thread && wait->subject.lock && wait->subject.holder.task &&
	       wait->state != 'R' && wait->start < first->status.now;
}

/* Returns one wait of each cycle on which all are stuck, and cuts @next at the others. */
static size_t *stuck_cycles(const struct reply *look, const struct reply *first, size_t *next,
			    size_t *nr_cycles)
{
	for (size_t i = 0; i < look->nr_waits; i++)
		if (!is_stuck(&look->waits[i], first))
			next[i] = NO_NODE;
	return graph_cycles(next, look->nr_waits, nr_cycles);
}

bool deadlock_suspected(const struct reply *first)
{
	size_t *next = graph_of_waits(first->waits, first->nr_waits), nr_cycles;

	free(stuck_cycles(first, first, next, &nr_cycles));
	free(next);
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
	size_t *next, *cycles, nr_cycles;
	struct map links = {};

	if (!looks_comparable(first, second))
		return;

	next = graph_of_waits(second->waits, second->nr_waits);
	for (size_t i = 0; i < first->nr_waits; i++)
		if (is_stuck(&first->waits[i], first))
			link_entry(&links, &first->waits[i])->value = &first->waits[i];
	for (size_t i = 0; i < second->nr_waits; i++)
		if (is_stuck(&second->waits[i], first) &&
		    !link_entry(&links, &second->waits[i])->value)
			next[i] = NO_NODE;

	cycles = stuck_cycles(second, first, next, &nr_cycles);
	for (size_t i = 0; i < nr_cycles; i++)
		for (size_t at = cycles[i]; !second->waits[at].deadlocked; at = next[at])
			second->waits[at].deadlocked = true;
	free(cycles);
	free(next);
	map_free(&links);
}
