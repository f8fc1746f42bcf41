// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "model/resource.h"

/* Of a task's nested waits, the innermost one with a known holder leads furthest. */
static bool leads_further(const struct wait *a, const struct wait *b)
{
	if (!a->subject.holder.task != !b->subject.holder.task)
		return a->subject.holder.task;
	return a->start > b->start;
}

struct map_entry *task_entry(struct map *map, const struct task *task)
{
	return map_entry_by(map, task->tid, task->start);
}

struct map_entry *lock_entry(struct map *map, const struct subject *subject)
{
	struct lock_key key = lock_key(subject);

	return map_entry(map, &key, sizeof(key));
}

size_t *wait_successors(const struct wait *waits, size_t nr, const struct suspect *suspects,
			size_t nr_suspects)
{
	size_t *next = xcalloc(nr, sizeof(*next));
	scoped_map stuck_in = {}, leads_to = {};

	for (size_t i = 0; i < nr; i++) {
		const struct task *thread = waits[i].subject.thread;
		struct map_entry *entry;

		/* Idle tasks share the id 0. */
		if (!thread || !thread->tid || !is_open_lock_wait(&waits[i]))
			continue;
		entry = task_entry(&stuck_in, thread);
		if (!entry->value || leads_further(&waits[i], entry->value))
			entry->value = (void *)&waits[i];
	}
	for (size_t i = 0; i < nr_suspects; i++) {
		const struct subject *subject = &suspects[i].subject;
		struct map_entry *entry = lock_entry(&leads_to, subject);

		if (!entry->value && subject->holder.task)
			entry->value = task_entry(&stuck_in, subject->holder.task)->value;
	}
	for (size_t i = 0; i < nr; i++) {
		const struct task *holder = waits[i].subject.holder.task;
		const struct wait *wait = holder ? task_entry(&stuck_in, holder)->value : NULL;

		if (lacks_holder(&waits[i].subject))
			wait = lock_entry(&leads_to, &waits[i].subject)->value;
		next[i] = wait && is_open_lock_wait(&waits[i]) ? (size_t)(wait - waits) : NO_NODE;
	}
	return next;
}

size_t *find_cycles(const size_t *next, size_t nr, size_t *nr_cycles)
{
	size_t *walk __scoped = xcalloc(nr, sizeof(*walk)), *cycles = NULL;

	*nr_cycles = 0;
	for (size_t first = 0; first < nr; first++) {
		size_t node = first;

		for (; node != NO_NODE && !walk[node]; node = next[node])
			walk[node] = first + 1;
		if (node != NO_NODE && walk[node] == first + 1)
			*array_push(cycles, *nr_cycles) = node;
	}
	return cycles;
}
