// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "model/frames.h"
#include "model/label.h"
#include "model/workload.h"
#include "report/view.h"
#include "util/units.h"

#define CGROUP_MOUNT	"/sys/fs/cgroup"
#define CUT_MARK	"..."
#define SPINLOCK_SIZE	4

static struct filter_name *add_name(struct name_list *list, const char *text)
{
	struct filter_name *name = array_push(list->names, list->nr);

	*name = (struct filter_name){ .text = string_intern(text) };
	return name;
}

/* Whether @path is @ancestor or below it. */
static bool is_within(const char *path, const char *ancestor)
{
	size_t length = strlen(ancestor);

	return !strncmp(path, ancestor, length) && (!path[length] || path[length] == '/');
}

/* A path is kept with a slash before each part and none after, so the root is empty. */
void filter_add_cgroup(struct filter *filter, const char *path)
{
	char *clean __scoped = NULL;
	struct filter_name *name;
	size_t length;

	if (is_within(path, CGROUP_MOUNT))
		path += strlen(CGROUP_MOUNT);
	clean = xasprintf("/%s", path + strspn(path, "/"));
	for (length = strlen(clean); length && clean[length - 1] == '/'; length--)
		clean[length - 1] = '\0';
	name = add_name(&filter->cgroups, clean);
	name->seen = !length;
	name->may_be_workload = *path != '/';
}

void filter_add_lock(struct filter *filter, const char *text)
{
	struct filter_name *name = add_name(&filter->locks, text);

	name->seen = parse_number(text, 16, &name->number);
	if (!name->seen)
		name->number = 0;
	for (size_t i = 0; lock_class_name(i); i++)
		name->seen |= !strcmp(text, lock_class_name(i));
}

/* The size in "name+0x4c/0x5a0", as the kernel prints a frame, says nothing more. */
void filter_add_function(struct filter *filter, const char *text)
{
	char *copy __scoped = xstrdup(text), *plus = strchr(copy, '+');
	struct filter_name *name;
	uint64_t number = 0;
	bool exact;

	if (plus)
		plus[strcspn(plus, "/")] = '\0';
	exact = plus && parse_number(plus + 1, 16, &number);
	if (exact)
		*plus = '\0';
	else if (strncmp(text, "0x", 2) || !parse_number(text, 16, &number))
		number = 0;
	name = add_name(&filter->functions, exact ? copy : text);
	name->number = number;
	name->has_offset = exact;
}

bool filter_names_lock(const struct filter *filter, const char *name)
{
	for (size_t i = 0; i < filter->locks.nr; i++)
		if (!strcmp(filter->locks.names[i].text, name))
			return true;
	return false;
}

bool filter_has_target(const struct filter *filter)
{
	return filter->all || filter->cpus.nr || filter->pids.nr || filter->tids.nr ||
	       filter->cgroups.nr;
}

unsigned int filter_dimensions(const struct filter *filter, const struct origin *origin)
{
	bool by_process = filter->pids.nr || filter->cgroups.nr || filter_scopes(filter, origin);

	return (by_process ? LOCKMOD_DIM_PROCESS : 0) | (filter->tids.nr ? LOCKMOD_DIM_THREAD : 0) |
	       (filter->cpus.nr ? LOCKMOD_DIM_CPU : 0) | (filter->locks.nr ? LOCKMOD_DIM_LOCK : 0) |
	       (filter->functions.nr ? LOCKMOD_DIM_STACK : 0);
}

static bool has_id(const struct id_list *list, uint32_t id)
{
	for (size_t i = 0; i < list->nr; i++)
		if (id >= list->ranges[i].first && id <= list->ranges[i].last)
			return true;
	return !list->nr;
}

/* Pids count in the namespace where the capture was made. */
static bool has_task(const struct id_list *list, const struct origin *origin,
		     const struct task *task, bool thread)
{
	if (!list->nr || !origin->pid_ns)
		return has_id(list, thread ? task->tid : task->tgid);
	return task->pid_ns == origin->pid_ns &&
	       has_id(list, thread ? task->ns_tid : task->ns_tgid);
}

static enum filter_result judge_cgroup(const struct filter_name *name, const struct process *process)
{
	const char *path = process->cgroup;
	size_t known;

	if (!*name->text)
		return FILTER_YES;
	if (!path || !*path)
		return FILTER_UNDECIDED;
	if (is_within(path, name->text) ||
	    (name->may_be_workload && workload_is_named(process, name->text + 1)))
		return FILTER_YES;
	known = sub_sat(strlen(path), strlen(CUT_MARK));
	if (!strcmp(path + known, CUT_MARK) && !strncmp(path, name->text, known))
		return FILTER_UNDECIDED;
	return FILTER_NO;
}

static enum filter_result judge_process(const struct filter *filter, const struct origin *origin,
					const struct process *process)
{
	enum filter_result best = filter->cgroups.nr ? FILTER_NO : FILTER_YES;

	if ((filter_scopes(filter, origin) && !process->in_command) ||
	    !has_task(&filter->pids, origin, &process->leader, false))
		return FILTER_NO;
	for (size_t i = 0; i < filter->cgroups.nr; i++)
		best = max_u64(best, judge_cgroup(&filter->cgroups.names[i], process));
	return best;
}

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

/*
 * A folded row has no stack, so @inner remembers where the inner spinlocks of static locks lie:
 * inside the other locks that were seen, and where a stack showed one.
 */
static void inner_observe(struct map *inner, const struct subject *subject)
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

/* Whether it is the spinlock that guards the queue of another lock. */
static bool inner_is_lock(const struct map *inner, const struct subject *subject)
{
	struct location at = location_of(subject->lock->symbol);

	return subject->type == LOCKMOD_TYPE_SPINLOCK && map_get(inner, &at, sizeof(at));
}

static bool is_whole_symbol(const struct filter_name *name, const struct lock *lock)
{
	return lock->symbol && lock->symbol->name && !strcmp(lock->symbol->name, name->text);
}

/* A symbol with no offset stands for every lock inside it. */
static bool is_lock(const struct filter_name *name, const struct lock *lock)
{
	const char *symbol = lock->symbol ? lock->symbol->name : NULL, *rest;
	uint64_t offset;

	if (name->number && (name->number == lock->address || name->number == lock->id))
		return true;
	if (lock->class && !strcmp(lock->class, name->text))
		return true;
	if (!symbol || strncmp(name->text, symbol, strlen(symbol)))
		return false;
	rest = name->text + strlen(symbol);
	return !*rest || (*rest == '+' && parse_number(rest + 1, 16, &offset) &&
			  offset == lock->symbol->offset);
}

/* An inner spinlock is part of a wait for the lock around it, and must be asked for by itself. */
static bool has_lock(const struct filter *filter, const struct subject *subject)
{
	const struct lock *lock = subject->lock;

	array_for_each(name, filter->locks.names, filter->locks.nr) {
		if (is_lock(name, lock) &&
		    !(is_whole_symbol(name, lock) && inner_is_lock(&filter->inner_locks, subject)))
			return true;
	}
	return false;
}

static bool is_frame(const struct filter_name *name, const struct symbol *frame)
{
	if (name->has_offset)
		return frame->name && !strcmp(frame->name, name->text) &&
		       frame->offset == name->number;
	return (name->number && name->number == frame->address) ||
	       (frame->name && strstr(frame->name, name->text));
}

static bool has_function(const struct name_list *list, const struct stack *stack)
{
	for (size_t i = 0; i < stack->nr; i++)
		for (size_t j = 0; j < list->nr; j++)
			if (is_frame(&list->names[j], stack->frames[i]))
				return true;
	return false;
}

static bool has_function_cached(struct filter *filter, const struct stack *stack)
{
	struct map *cache = intern_cache(&filter->stack_results);
	size_t known = cache->nr;
	bool *found = map_value(cache, &stack, sizeof(stack), sizeof(*found));

	if (cache->nr > known)
		*found = has_function(&filter->functions, stack);
	return *found;
}

enum filter_result filter_judge(struct filter *filter, const struct origin *origin,
				const struct subject *subject, unsigned int dimensions)
{
	unsigned int needed = filter_dimensions(filter, origin), usable;
	enum filter_result result;

	if (!filter_takes_type(filter, subject->type))
		return FILTER_NO;
	usable = needed & dimensions & (LOCKMOD_DIM_CPU | (subject->process ? LOCKMOD_DIM_PROCESS : 0) |
					(subject->thread ? LOCKMOD_DIM_THREAD : 0) |
					(subject->lock ? LOCKMOD_DIM_LOCK : 0) |
					(subject->stack ? LOCKMOD_DIM_STACK : 0));
	result = usable == needed ? FILTER_YES : FILTER_UNDECIDED;

	if (((usable & LOCKMOD_DIM_CPU) && !has_id(&filter->cpus, subject->cpu)) ||
	    ((usable & LOCKMOD_DIM_THREAD) && !has_task(&filter->tids, origin, subject->thread, true)) ||
	    ((usable & LOCKMOD_DIM_LOCK) && !has_lock(filter, subject)))
		return FILTER_NO;
	if ((usable & LOCKMOD_DIM_STACK) && !has_function_cached(filter, subject->stack))
		result = stack_is_brief(subject->stack) ? FILTER_UNDECIDED : FILTER_NO;
	if (usable & LOCKMOD_DIM_PROCESS)
		result = min_u64(result, judge_process(filter, origin, subject->process));
	return result;
}

static void observe(struct filter *filter, const struct subject *subject)
{
	for (size_t i = 0; subject->lock && i < filter->locks.nr; i++) {
		struct filter_name *name = &filter->locks.names[i];

		name->seen = name->seen || is_lock(name, subject->lock);
		if (is_whole_symbol(name, subject->lock))
			inner_observe(&filter->inner_locks, subject);
	}
	for (size_t i = 0; subject->process && i < filter->cgroups.nr; i++) {
		struct filter_name *name = &filter->cgroups.names[i];

		name->seen = name->seen ||
			judge_cgroup(name, subject->process) != FILTER_NO;
	}
}

void filter_observe(struct filter *filter, const struct batch *batch)
{
	const struct subject *subject;

	if (!filter->locks.nr && !filter->cgroups.nr)
		return;
	for (size_t i = 0; (subject = batch_subject(batch, i)); i++)
		observe(filter, subject);
}

void filter_free(struct filter *filter)
{
	free(filter->cpus.ranges);
	free(filter->pids.ranges);
	free(filter->tids.ranges);
	free(filter->cgroups.names);
	free(filter->locks.names);
	free(filter->functions.names);
	map_free(&filter->stack_results.map);
	map_free(&filter->inner_locks);
	*filter = (struct filter){};
}
