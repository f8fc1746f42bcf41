// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "model/subject.h"

unsigned int owner_types(void)
{
	unsigned int types = 0;

	for (int type = 0; type < LOCKMOD_NR_TYPES; type++)
		if (lockmod_type_is(type, LOCKMOD_HAS_OWNER))
			types |= BIT(type);
	return types;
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

static void copy_name(struct arena *arena, const char **name)
{
	if (*name)
		*name = arena_strdup(arena, *name);
}

static struct process *copy_process(struct arena *arena, const struct process *from)
{
	struct process *process = copy(arena, from, sizeof(*from));

	if (process)
		copy_name(arena, &process->cgroup);
	return process;
}

struct lock_object *lock_object_copy(struct arena *arena, const struct lock_object *from)
{
	struct lock_object *object = copy(arena, from, sizeof(*from));

	if (object) {
		copy_name(arena, &object->path);
		copy_name(arena, &object->fs_type);
		copy_name(arena, &object->device);
		copy_name(arena, &object->cgroup);
	}
	return object;
}

void subject_copy(struct arena *arena, struct subject *to, const struct subject *from)
{
	struct lock *lock = copy(arena, from->lock, sizeof(*lock));

	if (lock) {
		lock->class = string_intern(lock->class);
		lock->object = lock_object_copy(arena, lock->object);
	}
	*to = *from;
	to->lock = lock;
	to->process = copy_process(arena, from->process);
	to->thread = copy(arena, from->thread, sizeof(struct task));
	to->holder.process = copy_process(arena, from->holder.process);
	to->holder.task = copy(arena, from->holder.task, sizeof(struct task));
	to->holder.next = copy(arena, from->holder.next, sizeof(struct task));
	to->holder.releaser = copy(arena, from->holder.releaser, sizeof(struct task));
}

void subject_pin(struct pins *pins, const struct subject *subject)
{
	pin(pins, subject->stack);
	pin(pins, subject->holder.stack);
	pin(pins, subject->holder.site);
	pin(pins, subject->holder.section);
	pin(pins, subject->lock ? subject->lock->symbol : NULL);
}
