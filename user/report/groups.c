// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "model/frames.h"
#include "model/intern.h"
#include "model/names.h"
#include "model/stats.h"
#include "report/groups.h"

#define WORDS_PER_KEY 6

/* A row as the view sees it: of the waiter, or of the holder. */
struct sight {
	const struct subject *subject;
	const struct trimmed_stack *stack;
	const struct task *thread, *leader;
};

struct words {
	size_t nr;
	uint64_t word[1 + NR_KEYS * WORDS_PER_KEY];
};

static void put(struct words *words, uint64_t word)
{
	words->word[words->nr++] = word;
}

static void put_pointer(struct words *words, const void *pointer)
{
	put(words, (uintptr_t)pointer);
}

static void put_comm(struct words *words, const struct task *task)
{
	uint64_t comm[COMM_SIZE / sizeof(uint64_t)] = {};

	if (task)
		memcpy(comm, task->comm, strnlen(task->comm, COMM_SIZE));
	put(words, comm[0]);
	put(words, comm[1]);
}

/* A task keeps its row when it changes its name, but only names tell idle tasks apart. */
static void put_task(struct words *words, const struct groups *groups, const struct task *task)
{
	put_pointer(words, task ? groups->boot : NULL);
	put(words, task ? task->tid : 0);
	put(words, task ? task->start : 0);
	put_comm(words, task && !task->tid ? task : NULL);
}

static void put_key(struct words *words, const struct groups *groups, const struct view *view,
		    enum key key, const struct sight *sight)
{
	const struct subject *subject = sight->subject;
	const struct process *process = subject->process;

	switch (key) {
	case KEY_TYPE:
		put(words, subject->type);
		break;
	case KEY_CALLER:
		/* A running holder is sampled all over its function. */
		put_pointer(words, view->holders ? sight->stack->function_identity :
						   sight->stack->caller_identity);
		break;
	case KEY_STACK:
		put_pointer(words, sight->stack->identity);
		break;
	case KEY_LOCK:
		/* A semaphore or an rt_mutex has its own spinlock at the same address. */
		put_pointer(words, type_family(subject->type));
		put_pointer(words, subject->lock ? groups->boot : NULL);
		put(words, subject->lock ? groups->origin->instance : 0);
		put(words, subject->lock ? subject->lock->id : 0);
		break;
	case KEY_THREAD:
	case KEY_NSPID:
		put_task(words, groups, sight->thread);
		break;
	case KEY_PROCESS:
		/* A holder is known only as a thread, whose start is not its process's. */
		put_pointer(words, sight->leader ? groups->boot : NULL);
		put(words, sight->leader ? sight->leader->tgid : 0);
		put(words, sight->leader && !view->holders ? sight->leader->start : 0);
		break;
	case KEY_COMM:
		put(words, !sight->thread);
		put_comm(words, sight->thread);
		break;
	case KEY_CGROUP:
		put_pointer(words, process ? string_intern(process->cgroup ?: "") : NULL);
		put(words, process && !*(process->cgroup ?: "") ? process->cgroup_id : 0);
		break;
	case KEY_CPU:
		put(words, subject->cpu);
		break;
	case KEY_BLOCKER:
		put_task(words, groups, subject->holder.task);
		break;
	default:
		put_pointer(words, groups->host);
	}
}

static void keep_task(struct arena *arena, struct task **copy, const struct task *task)
{
	if (task && !*copy)
		*copy = arena_alloc(arena, sizeof(**copy));
	if (task)
		**copy = *task;
}

/* Its name may come from any of its rows. */
static void keep_lock(struct arena *arena, struct group *group, const struct lock *lock)
{
	if (!lock)
		return;
	if (!group->lock)
		group->lock = arena_alloc(arena, sizeof(*lock));
	group->lock->id = lock->id;
	group->lock->address = group->lock->address ?: lock->address;
	group->lock->symbol = group->lock->symbol ?: lock->symbol;
	group->lock->class = group->lock->class ?: string_intern(lock->class);
}

/* A task shows under the last name that it had. */
static void keep_key(struct arena *arena, struct group *group, enum key key,
		     const struct sight *sight)
{
	const struct process *process = sight->subject->process;

	switch (key) {
	case KEY_CALLER:
	case KEY_STACK:
		group->stack = group->stack ?: sight->stack->stack;
		break;
	case KEY_LOCK:
		keep_lock(arena, group, sight->subject->lock);
		break;
	case KEY_THREAD:
	case KEY_NSPID:
	case KEY_COMM:
		keep_task(arena, &group->thread, sight->thread);
		break;
	case KEY_PROCESS:
		if (!group->leader || sight->leader->tid == sight->leader->tgid)
			keep_task(arena, &group->leader, sight->leader);
		break;
	case KEY_CGROUP:
		if (process && !group->process) {
			group->process = arena_memdup(arena, process, sizeof(*process));
			group->process->cgroup = string_intern(process->cgroup);
		}
		break;
	case KEY_BLOCKER:
		keep_task(arena, &group->holder, sight->subject->holder.task);
		break;
	default:
		break;
	}
}

/*
 * Adds @time to the place where @trimmed starts, and returns the stack of the place that has
 * the most. A new place takes over from the weakest, with its time.
 */
static const struct stack *vote(struct groups *groups, struct favourite **ballot,
				const struct trimmed_stack *trimmed, uint64_t time)
{
	struct favourite *favourite = *ballot;
	struct candidate *all, *chosen;

	if (!favourite && !trimmed->stack)
		return NULL;
	if (!favourite)
		*ballot = favourite = arena_alloc(&groups->by_key.arena, sizeof(*favourite));
	all = chosen = favourite->candidates;
	if (!trimmed->stack)
		return all[favourite->best].place->stack;

	for (struct candidate *each = all; each < all + NR_CANDIDATES; each++) {
		if (!each->place || each->place->caller_identity == trimmed->caller_identity) {
			chosen = each;
			break;
		}
		if (each->time < chosen->time)
			chosen = each;
	}
	chosen->place = trimmed;
	chosen->time = add_sat(chosen->time, time);
	if (chosen->time > all[favourite->best].time)
		favourite->best = chosen - all;
	return all[favourite->best].place->stack;
}

static struct sight look_at(const struct view *view, const struct origin *origin,
			    const struct subject *subject)
{
	struct sight sight = { subject, NULL, subject->thread, NULL };
	unsigned int depth = view_has_key(view, KEY_STACK) ? view_depth(view, origin) : 1;

	if (view->holders) {
		sight.stack = stack_trim(subject->holder.stack, STACK_HOLDER, depth);
		sight.thread = subject->holder.task;
		sight.leader = subject->holder.task;
	} else {
		sight.stack = stack_trim(subject->stack, STACK_WAITER, depth);
		sight.leader = subject->process ? &subject->process->leader : NULL;
	}
	return sight;
}

static struct group_key make_key(struct words *words, struct groups *groups,
				 const struct view *view, const struct origin *origin,
				 const struct sight *sight, bool other)
{
	const struct subject *subject = sight->subject;

	if (origin != groups->origin) {
		groups->origin = origin;
		groups->boot = origin_boot(origin);
		groups->host = string_intern(origin->host);
	}

	words->nr = 0;
	if (other) {
		put(words, UINT64_MAX);
		put_pointer(words, view_has_key(view, KEY_TYPE) ? type_name(subject->type) :
								  type_family(subject->type));
		put_pointer(words, view_has_key(view, KEY_HOST) ? groups->host : NULL);
	} else {
		put(words, view_dimensions(view) & DIM_HOLDER ? subject->holder.reason : 0);
		for (size_t i = 0; i < view->nr_keys; i++)
			put_key(words, groups, view, view->keys[i], sight);
	}
	return (struct group_key){ words->word, words->nr * sizeof(*words->word) };
}

bool group_key_equal(const struct group_key *a, const struct group_key *b)
{
	return a->size == b->size && !memcmp(a->bytes, b->bytes, a->size);
}

bool groups_in_focus(struct groups *groups, const struct focus *focus, const struct origin *origin,
		     const struct subject *subject, bool other)
{
	struct sight sight = look_at(focus->view, origin, subject);
	struct words words;
	struct group_key key = make_key(&words, groups, focus->view, origin, &sight, other);

	return group_key_equal(&key, &focus->key);
}

void groups_add(struct groups *groups, const struct view *view, const struct origin *origin,
		const struct subject *subject, const struct stats *stats, bool other)
{
	struct sight sight = look_at(view, origin, subject);
	struct words words;
	struct group_key key = make_key(&words, groups, view, origin, &sight, other);
	struct map_entry *entry = map_entry(&groups->by_key, key.bytes, key.size);
	struct group *group = entry->value;

	if (!group) {
		group = arena_alloc(&groups->by_key.arena, sizeof(*group));
		entry->value = group;
		group->key = (struct group_key){ entry->key, key.size };
		group->origin = origin;
		group->other = other;
		group->type = subject->type;
		group->cpu = subject->cpu;
		group->reason = subject->holder.reason;
		group->serial = groups->nr;
		*array_push(groups->all, groups->nr) = group;
	}
	stats_add(&group->stats, stats);
	for (size_t i = 0; !other && i < view->nr_keys; i++)
		keep_key(&groups->by_key.arena, group, view->keys[i], &sight);
	if (group->lock) {
		const struct stack *top = vote(groups, &group->taker,
					       stack_trim(subject->stack, STACK_WAITER, 1),
					       stats->time);

		group->top_caller = top ? top->frames[0] : NULL;
	}
	if (!other && view->holders && view_has_key(view, KEY_CALLER))
		group->stack = vote(groups, &group->place, sight.stack, stats->time);
}

static int compare_groups(const void *left, const void *right)
{
	const struct group *a = *(struct group *const *)left, *b = *(struct group *const *)right;

	return compare_u64(b->rank, a->rank) ?: compare_u64(b->stats.time, a->stats.time) ?:
	       compare_u64(a->serial, b->serial);
}

void groups_sort(struct groups *groups, enum field field)
{
	for (size_t i = 0; i < groups->nr; i++)
		groups->all[i]->rank = field_value(field, &groups->all[i]->stats);
	array_sort(groups->all, groups->nr, sizeof(*groups->all), compare_groups);
}

void groups_free(struct groups *groups)
{
	free(groups->all);
	map_free(&groups->by_key);
	*groups = (struct groups){};
}
