// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "model/intern.h"
#include "model/subject.h"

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
