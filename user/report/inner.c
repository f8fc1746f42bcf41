// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "model/frames.h"
#include "model/intern.h"
#include "report/inner.h"

#define SPINLOCK_SIZE 4

/* The offset of the last spinlock in each type, on 64 bits. Debugging only makes locks larger. */
static const unsigned int last_inner[LOCKMOD_NR_TYPES] = {
	[LOCKMOD_TYPE_RWLOCK_READ]	= 4,
	[LOCKMOD_TYPE_RWLOCK_WRITE]	= 4,
	[LOCKMOD_TYPE_MUTEX]		= 8,
	[LOCKMOD_TYPE_RWSEM_READ]	= 20,
	[LOCKMOD_TYPE_RWSEM_WRITE]	= 20,
	[LOCKMOD_TYPE_PERCPU_READ]	= 64,
	[LOCKMOD_TYPE_PERCPU_WRITE]	= 64,
};

/* Functions that take no spinlock but that of the lock which they implement. */
static const char *const implementations[] = {
	"queued_read_lock_slowpath", "queued_write_lock_slowpath",
	"mutex_lock*", "mutex_unlock*", "ww_mutex_*",
	"rwsem_*", "down_read*", "down_write*", "up_read", "up_write", "downgrade_write",
	"down", "down_common", "down_interruptible", "down_killable", "down_timeout",
	"down_trylock", "up", "percpu_rwsem_wait", "rcu_sync_*",
	"rt_mutex_*", "task_blocks_on_rt_mutex", "rtlock_slowlock*", "rwbase_*", "rt_spin_*",
	"rt_read_*", "rt_write_*",
	NULL
};

static bool stack_shows_inner(const struct stack *stack)
{
	for (size_t i = 0; stack && i < stack->nr && stack->frames[i]->name; i++) {
		const char *name = stack->frames[i]->name;

		/* Leading underscores do not count. */
		if (name_is_among(implementations, name + strspn(name, "_")))
			return true;
		if (!strstr(name, "spin_lock") && !strstr(name, "contention_begin"))
			break;
	}
	return false;
}

struct location {
	uint64_t name, module, offset;
};

static struct location location_of(const struct symbol *symbol)
{
	return (struct location){
		(uintptr_t)string_intern(symbol->name), (uintptr_t)string_intern(symbol->module),
		symbol->offset,
	};
}

void inner_observe(struct map *inner, const struct subject *subject)
{
	struct location at = location_of(subject->lock->symbol);

	if (subject->type == LOCKMOD_TYPE_UNKNOWN ||
	    (subject->type == LOCKMOD_TYPE_SPINLOCK && !stack_shows_inner(subject->stack)))
		return;
	for (unsigned int i = 0; i <= last_inner[subject->type]; i += SPINLOCK_SIZE) {
		map_entry(inner, &at, sizeof(at))->value = inner;
		at.offset += SPINLOCK_SIZE;
	}
}

bool inner_is_lock(const struct map *inner, const struct subject *subject)
{
	struct location at = location_of(subject->lock->symbol);

	return subject->type == LOCKMOD_TYPE_SPINLOCK && map_get(inner, &at, sizeof(at));
}
