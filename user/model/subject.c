// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "model/intern.h"
#include "model/subject.h"

unsigned int row_dimensions(enum lockmod_row_kind kind)
{
	switch (kind) {
	case LOCKMOD_ROW_FULL:
	case LOCKMOD_ROW_BLAME:
		return DIM_ALL;
	case LOCKMOD_ROW_STACK:
		return DIM_STACK | DIM_PROCESS;
	case LOCKMOD_ROW_THREAD:
		return DIM_PROCESS | DIM_THREAD;
	case LOCKMOD_ROW_LOCK:
		return DIM_LOCK;
	case LOCKMOD_ROW_BLAME_HOLDER:
		return DIM_HOLDER;
	default:
		return 0;
	}
}

bool row_is_blame(enum lockmod_row_kind kind)
{
	return kind == LOCKMOD_ROW_BLAME || kind == LOCKMOD_ROW_BLAME_HOLDER ||
	       kind == LOCKMOD_ROW_BLAME_OTHER;
}

bool type_has_holder(enum lockmod_type type)
{
	switch (type) {
	case LOCKMOD_TYPE_MUTEX:
	case LOCKMOD_TYPE_RWSEM_READ:
	case LOCKMOD_TYPE_RWSEM_WRITE:
	case LOCKMOD_TYPE_RT_MUTEX:
	case LOCKMOD_TYPE_RT_READ:
	case LOCKMOD_TYPE_RT_WRITE:
		return true;
	default:
		return false;
	}
}

const char *origin_boot(const struct origin *origin)
{
	/* A redacted capture has neither name, and only the instance tells it apart. */
	char *text = xasprintf("%s/%s/%llx", origin->host, origin->boot_id,
			       *origin->boot_id ? 0ULL : origin->instance);
	const char *boot = string_intern(text);

	free(text);
	return boot;
}

static void *copy(struct arena *arena, const void *part, size_t size)
{
	return part ? arena_memdup(arena, part, size) : NULL;
}

void subject_copy(struct arena *arena, struct subject *to, const struct subject *from)
{
	struct process *process = copy(arena, from->process, sizeof(*process));
	struct lock *lock = copy(arena, from->lock, sizeof(*lock));

	if (process && process->cgroup)
		process->cgroup = arena_strdup(arena, process->cgroup);
	if (lock)
		lock->class = string_intern(lock->class);
	*to = *from;
	to->process = process;
	to->lock = lock;
	to->thread = copy(arena, from->thread, sizeof(struct task));
	to->holder.task = copy(arena, from->holder.task, sizeof(struct task));
}

void wait_copy(struct arena *arena, struct wait *to, const struct wait *from)
{
	*to = *from;
	subject_copy(arena, &to->subject, &from->subject);
}
