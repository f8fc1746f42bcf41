// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <string.h>

#include "model/label.h"
#include "model/names.h"

#define KTHREADD_PID 2
#define NOT_SAMPLED "(not sampled)"

const char *symbol_label(struct arena *arena, const struct symbol *symbol)
{
	if (symbol->name && symbol->offset)
		return arena_printf(arena, "%s+%#" PRIx64, symbol->name, symbol->offset);
	if (symbol->name)
		return symbol->name;
	if (symbol->address)
		return arena_printf(arena, "%#" PRIx64, symbol->address);
	if (symbol->not_sampled)
		return NOT_SAMPLED;
	return symbol->unloaded ? "(unloaded)" : "(unknown)";
}

const char *function_label(struct arena *arena, const struct symbol *symbol)
{
	return symbol->name ?: symbol_label(arena, symbol);
}

/* The compiler's suffixes, such as .isra.0, come and go from one build to the next. */
const char *base_name(struct arena *arena, const struct symbol *symbol)
{
	if (!symbol->name)
		return symbol->not_sampled ? NOT_SAMPLED : "(unknown)";
	return arena_printf(arena, "%.*s", (int)strcspn(symbol->name, ".") ?: -1, symbol->name);
}

const char *source_label(struct arena *arena, const struct symbol *frame)
{
	const struct source_line *line;

	if (!frame->nr_lines)
		return "";
	line = &frame->lines[frame->nr_lines - 1];
	return arena_printf(arena, "%s:%u", line->file ?: "?", line->line);
}

const char *own_mark(const struct symbol *symbol)
{
	bool own = symbol && symbol->module && !strcmp(symbol->module, LOCKMOD_GENL_NAME);

	return own ? " [lockmod's own]" : "";
}

bool task_is_own(const struct task *task)
{
	return task && task->client && !strcmp(task->comm, "lockmod-read");
}

const char *caller_label(struct arena *arena, const struct stack *stack)
{
	return stack ? symbol_label(arena, stack->frames[0]) : "(no stack)";
}

const char *lock_class_name(size_t i)
{
	static const char *const classes[] = {
#define LOCKMOD_CLASS(name, ...) name,
#include "lockmod_classes.h"
#undef LOCKMOD_CLASS
		"siglock", "rq_lock", "zone_lock",
	};

	return i < ARRAY_SIZE(classes) ? classes[i] : NULL;
}

const char *lock_name(struct arena *arena, const struct lock *lock)
{
	if (!lock)
		return NULL;
	if (!lock->class && lock->symbol && lock->symbol->name)
		return symbol_label(arena, lock->symbol);
	return lock->class;
}

/* "ext4, dm-0", with whichever is known, and "tmpfs" once. */
static const char *filesystem_text(struct arena *arena, const struct lock_object *object)
{
	if (!object->fs_type || !object->device || !strcmp(object->fs_type, object->device))
		return object->fs_type ?: object->device ?: "unknown filesystem";
	return arena_printf(arena, "%s, %s", object->fs_type, object->device);
}

static const char *filesystem_label(struct arena *arena, const struct lock_object *object)
{
	if (object->device)
		return arena_printf(arena, "filesystem %s", object->device);
	return object->fs_type ? arena_printf(arena, "a filesystem of type %s", object->fs_type) : NULL;
}

static const char *object_label(struct arena *arena, const struct lock_object *object)
{
	const char *filesystem = filesystem_text(arena, object);

	if (object->server)
		return arena_printf(arena, "server %s", object->server);
	if (object->path && object->inode)
		return arena_printf(arena, "%s (%s, inode %" PRIu64 ")", object->path, filesystem,
				    object->inode);
	if (object->path)
		return arena_printf(arena, "%s (%s)", object->path, filesystem);
	if (object->inode)
		return arena_printf(arena, "inode %" PRIu64 " (%s)", object->inode, filesystem);
	if (object->tgid)
		return arena_printf(arena, "%s (pid %u)", *object->comm ? object->comm : "a process",
				    object->tgid);
	if (object->cgroup)
		return arena_printf(arena, "cgroup %s", object->cgroup);
	return filesystem_label(arena, object);
}

const char *object_phrase(struct arena *arena, const struct lock *lock)
{
	const char *label = lock && lock->object ? object_label(arena, lock->object) : NULL;

	return label ? arena_printf(arena, " of %s", label) : "";
}

const char *frozen_label(struct arena *arena, const struct lock *lock)
{
	if (!lock || !lock->object || !lock->object->frozen)
		return NULL;
	return arena_printf(arena, "%s is frozen",
			    filesystem_label(arena, lock->object) ?: "its filesystem");
}

const char *lock_label(struct arena *arena, const struct lock *lock, enum lockmod_type type)
{
	const char *family = type == LOCKMOD_TYPE_UNKNOWN ? "lock" : type_family(type);
	const char *name = lock_name(arena, lock), *object = object_phrase(arena, lock);

	if (*object)
		return arena_printf(arena, "%s%s", name ?: family, object);
	if (name)
		return arena_printf(arena, "%s (%s)%s", name, type_family(type),
				    own_mark(lock->symbol));
	if (lock)
		return arena_printf(arena, "%s %016" PRIx64, family, lock_number(lock));
	return arena_printf(arena, "an unidentified %s", family);
}

const char *task_ids(struct arena *arena, const struct task *task)
{
	const char *ids = arena_printf(arena, "pid %u", task->tgid);
	bool leader = task->tid == task->tgid;

	if (!leader)
		ids = arena_printf(arena, "%s, tid %u", ids, task->tid);
	if (task->pid_ns)
		ids = arena_printf(arena, "%s, ns %s %u", ids, leader ? "pid" : "tid", task->ns_tid);
	return ids;
}

const char *task_label(struct arena *arena, const struct task *task)
{
	return task ? arena_printf(arena, "%s (%s)", task->comm, task_ids(arena, task)) :
		      "an unknown task";
}

bool task_is_worker(const struct task *task)
{
	return !strncmp(task->comm, "kworker/", strlen("kworker/"));
}

bool task_is_kernel(const struct task *task, const struct process *process)
{
	return !task->tid || task_is_worker(task) || (process && process->parent_tgid == KTHREADD_PID);
}

const char *reason_label(enum lockmod_reason reason)
{
	static const char *const labels[LOCKMOD_NR_REASONS] = {
		[LOCKMOD_REASON_NO_OWNER]	= "(no owner)",
		[LOCKMOD_REASON_READERS]	= "(readers)",
		[LOCKMOD_REASON_HANDOVER]	= "(handover)",
		[LOCKMOD_REASON_FROZEN]		= "(frozen)",
		[LOCKMOD_REASON_IO]		= "(I/O)",
		[LOCKMOD_REASON_INTERRUPT]	= "(interrupt)",
		[LOCKMOD_REASON_NOT_SAMPLED]	= NOT_SAMPLED,
	};

	return reason < ARRAY_SIZE(labels) && labels[reason] ? labels[reason] : "(unknown)";
}

const char *cgroup_label(struct arena *arena, const struct process *process)
{
	if (process->cgroup && *process->cgroup)
		return process->cgroup;
	return arena_printf(arena, "cgroup:%" PRIu64, process->cgroup_id);
}
