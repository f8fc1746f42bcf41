// SPDX-License-Identifier: GPL-2.0
/* The names of the tasks and the resources in a path. */
#include <string.h>

#include "model/label.h"
#include "model/names.h"
#include "model/workload.h"
#include "prose/verdict.h"

const char *workload_clause(struct arena *arena, const struct task_group *group)
{
	const char *workload = workload_phrase(arena, group->process);

	return workload ? arena_printf(arena, ", %s", workload) : "";
}

/* ", cgroup /batch, started by cron" */
static const char *provenance_phrase(struct arena *arena, const struct blocker *blocker)
{
	const struct task_group *group = &blocker->tasks;
	const char *text = workload_clause(arena, group);

	if (blocker->parent && (group->nr_processes > 1 || group->folded))
		text = arena_printf(arena, "%s, started by %s", text, blocker->parent);
	return text;
}

const char *group_phrase(struct arena *arena, const struct task_group *group, const char *extra)
{
	const struct task *task = group->task;
	const char *name, *ids;

	if (!task)
		return "Tasks";
	name = group->process ? group->process->leader.comm : task->comm;
	if (group->nr_tasks == 1)
		return arena_printf(arena, "%s (%s%s)", task->comm, task_ids(arena, task), extra);
	if (group->folded)
		return arena_printf(arena, "%s (about %zu tasks%s)", name, group->nr_tasks, extra);
	ids = arena_printf(arena, "pid%s %u", group->nr_processes > 1 ? "s" : "", group->pids[0]);
	for (size_t i = 1; i < min_u64(group->nr_processes, MAX_NAMED_PIDS); i++)
		ids = arena_printf(arena, "%s and %u", ids, group->pids[i]);
	if (group->nr_processes > MAX_NAMED_PIDS)
		ids = arena_printf(arena, "%zu processes", group->nr_processes);
	if (group->nr_tasks > group->nr_processes)
		ids = arena_printf(arena, "%s, %zu threads", ids, group->nr_tasks);
	if (group->same_comm && strcmp(name, task->comm))
		ids = arena_printf(arena, "%s named %s", ids, task->comm);
	return arena_printf(arena, "%s (%s%s)", name, ids, extra);
}

const char *work_phrase(struct arena *arena, const struct task_group *group, const char *call)
{
	return call && group->task && task_is_worker(group->task) ? arena_printf(arena, ", for %s", call) : "";
}

const char *blocker_name(struct arena *arena, const struct blocker *blocker)
{
	const char *work = work_phrase(arena, &blocker->tasks, blocker->work);

	return arena_printf(arena, "%s%s",
			    group_phrase(arena, &blocker->tasks, *work ? work : provenance_phrase(arena, blocker)),
			    task_is_own(blocker->tasks.task) ? " [lockmod's own]" : "");
}

/* "/var/lib/db/wal", or else the mount point, the disk or NULL */
static const char *place_label(struct arena *arena, const struct place *place)
{
	const char *path = place->file ? place->file->path : NULL;

	if (path && *path == '/' && place->mount)
		return arena_printf(arena, "%s%s", strcmp(place->mount, "/") ? place->mount : "", path);
	if (path && (place->mount || place->file->device))
		return arena_printf(arena, "%s (%s)", path, place->mount ?: place->file->device);
	return place->mount ?: place->disk;
}

const char *call_phrase(struct arena *arena, const struct place *place)
{
	const char *label = place_label(arena, place);

	return place->call ? arena_printf(arena, " in %s%s%s", place->call, label ? " on " : "", label ?: "") : "";
}

/* "the journal of vdb", "a page of /var/log/big" */
static const char *sleep_phrase(struct arena *arena, const struct step *step)
{
	const struct resource_kind *kind = step->edge->kind;
	const struct lock *lock = step->edge->subject.lock;
	const char *class = lock ? lock->class : NULL, *name = NULL;
	bool part = !strcmp(kind->words, "the journal");

	if (class && (!strcmp(class, "folio") || !strcmp(class, "file_lock"))) {
		name = place_label(arena, &step->place);
		part = step->place.file && !strcmp(class, "folio");
	} else if (kind->flags & RESOURCE_STORAGE) {
		name = step->place.disk;
	}
	return name ? arena_printf(arena, "%s %s %s", kind->words, part ? "of" : "on", name) : kind->words;
}

const char *resource_phrase(struct arena *arena, const struct step *step)
{
	const struct subject *subject = &step->edge->subject;
	const char *caller = subject->stack ? function_label(arena, subject->stack->frames[0]) : NULL;
	const char *name = lock_name(arena, subject->lock), *label;

	if (edge_is_sleep(step->edge) && step->edge->kind->words)
		return sleep_phrase(arena, step);
	if (!edge_is_lock(step->edge))
		return arena_printf(arena, "%s%s%s", step->edge->kind->words ?: "an event",
				    caller ? " in " : "", caller ?: "");
	if (step->mixed)
		return arena_printf(arena, "%zu different locks", step->nr_locks);
	label = lock_label(arena, subject->lock, subject->type);
	if (step->nr_locks > 1)
		label = arena_printf(arena, "%s different %s locks", step->edges.heaviest->several_locks ?
				     "several" : arena_printf(arena, "%zu", step->nr_locks),
				     name ?: type_family(subject->type));
	else if (step->place.mount)
		label = arena_printf(arena, "%s on %s", label, step->place.mount);
	/* The compiler numbers the static locks within functions, as in "lock.1". */
	if (name && !subject->lock->class && strchr(name, '.'))
		name = NULL;
	return name || !caller ? label : arena_printf(arena, "%s, taken in %s", label, caller);
}
