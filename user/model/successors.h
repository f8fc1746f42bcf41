/* SPDX-License-Identifier: GPL-2.0 */
/* Who waits for whom. Each node has at most one successor, given as an index. */
#ifndef LOCKMOD_SUCCESSORS_H
#define LOCKMOD_SUCCESSORS_H

#include "model/model.h"
#include "util/map.h"

#define NO_NODE SIZE_MAX

/* Entries of a map by task, and by the lock of a subject that has one. */
struct map_entry *task_entry(struct map *map, const struct task *task);
struct map_entry *lock_entry(struct map *map, const struct subject *subject);

static inline bool is_open_lock_wait(const struct wait *wait)
{
	return wait->class == WAIT_LOCK && !wait->ended;
}

/* Whether the lock is known, and is held by somebody whom this subject does not name. */
static inline bool lacks_holder(const struct subject *subject)
{
	return subject->lock && !subject->holder.task &&
	       subject->holder.reason != LOCKMOD_REASON_HANDOVER;
}

/*
 * For each open lock wait, the one in which its holder is stuck or, if it names none, the best of
 * its lock's suspects that is stuck at all. The caller frees the array.
 */
size_t *wait_successors(const struct wait *waits, size_t nr, const struct suspect *suspects,
			size_t nr_suspects);

/* Returns one node of each cycle, and their number. The caller frees the array. */
size_t *find_cycles(const size_t *next, size_t nr, size_t *nr_cycles);

#endif
