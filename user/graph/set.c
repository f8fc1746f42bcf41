// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "graph/edge.h"

uint64_t by_boot(const struct edge *edge)
{
	return (uintptr_t)edge->boot;
}

uint64_t by_resource(const struct edge *edge)
{
	return edge->resource;
}

uint64_t by_pool(const struct edge *edge)
{
	return edge->pool;
}

uint64_t by_waiter(const struct edge *edge)
{
	return edge->subject.thread ? edge->waiter : 0;
}

uint64_t by_blocker(const struct edge *edge)
{
	return edge->blocker;
}

uint64_t by_disk(const struct edge *edge)
{
	return edge->subject.disk;
}

double edge_part_within(const struct edge *edge, struct span span)
{
	uint64_t overlap = sub_sat(min_u64(edge->end, span.end), max_u64(edge->start, span.start));

	return overlap ? (double)overlap / span_length(edge) : 0;
}

static bool is_nearly_all(uint64_t part, uint64_t whole)
{
	return part >= whole - whole / 10;
}

void edge_set_add(struct arena *arena, struct edge_set *set, const struct edge *edge)
{
	uint64_t *times = set->times;

	*arena_push(arena, set->edges, set->nr) = edge;
	if (!set->heaviest || edge->time > set->heaviest->time)
		set->heaviest = edge;
	set->max = max_u64(set->max, edge->max);
	times[edge->measure] = add_sat(times[edge->measure], edge->time);

	/* The totals are exact, but lack waits that were folded, or had not ended. */
	set->time = max_u64(max_u64(times[EDGE_BLAME], times[EDGE_STALL]), times[EDGE_FOLDED]);
	if (is_nearly_all(times[EDGE_TOTAL], set->time))
		set->time = times[EDGE_TOTAL];
}

void edge_set_add_part(struct arena *arena, struct edge_set *set, const struct edge *edge, double time)
{
	struct edge *part = time >= 1 ? arena_memdup(arena, edge, sizeof(*edge)) : NULL;

	if (!part)
		return;
	part->time = time < (double)UINT64_MAX ? time : UINT64_MAX;
	edge_set_add(arena, set, part);
}

void edge_set_add_all(struct arena *arena, struct edge_set *set, const struct edge_set *more)
{
	for_each_edge(edge, more)
		edge_set_add(arena, set, edge);
}

/* The edges lie in one array, so equal sets keep the order in which they came. */
static int compare_sets(const void *left, const void *right)
{
	const struct edge_set *a = left, *b = right;

	return compare_u64(b->time, a->time) ?:
	       compare_u64((uintptr_t)a->edges[0], (uintptr_t)b->edges[0]);
}

struct edge_sets edge_set_split(struct arena *arena, const struct edge_set *set, edge_key_fn *key)
{
	struct edge_sets all = {};
	scoped_map numbers = {};

	for_each_edge(edge, set) {
		uint64_t value = key(edge);
		size_t number = value ? map_number(&numbers, &value, sizeof(value)) : 0;

		if (number > all.nr)
			*arena_push(arena, all.sets, all.nr) = (struct edge_set){};
		if (number)
			edge_set_add(arena, &all.sets[number - 1], edge);
	}
	array_sort(all.sets, all.nr, sizeof(*all.sets), compare_sets);
	return all;
}

struct edge_set edge_set_main(struct arena *arena, const struct edge_set *set, edge_key_fn *key)
{
	struct edge_sets all = edge_set_split(arena, set, key);

	return all.nr ? all.sets[0] : (struct edge_set){};
}

struct span edge_set_span(const struct edge_set *set)
{
	struct span span = { UINT64_MAX };
	uint64_t exact = 0;

	for_each_edge(edge, set)
		exact = add_sat(exact, edge->exact_span ? edge->time : 0);
	for_each_edge(edge, set) {
		if (!edge->exact_span && exact && is_nearly_all(exact, set->time))
			continue;
		span.start = min_u64(span.start, edge->start);
		if (edge->end >= span.end)
			span = (struct span){ span.start, edge->end, edge->wall };
	}
	return span;
}

/* How many different hashes it takes, on average, to set as many bits. */
static size_t estimate_tasks(const uint64_t *bits)
{
	double clear = WAITER_BITS;
	size_t nr = 0, set = 0;

	for (size_t i = 0; i < WAITER_BITS / 64; i++)
		set += __builtin_popcountll(bits[i]);
	for (; clear > WAITER_BITS - set + 0.5; nr++)
		clear -= clear / WAITER_BITS;
	return nr;
}

static const struct task *task_of(const struct edge *edge, enum role role,
				  const struct process **process)
{
	const struct subject *subject = &edge->subject;

	*process = role == ROLE_HOLDER ? subject->holder.process : subject->process;
	return role == ROLE_HOLDER ? subject->holder.task : subject->thread;
}

struct task_group edge_set_tasks(const struct edge_set *set, enum role role)
{
	struct task_group group = { .same_comm = true };
	uint64_t bits[WAITER_BITS / 64] = {};
	scoped_map tids = {}, pids = {};
	const struct process *process;
	uint64_t most = 0;

	for_each_edge(edge, set) {
		const struct task *task = task_of(edge, role, &process);
		uint64_t *time = task ? map_value(&tids, &task->tid, sizeof(task->tid), sizeof(*time)) : NULL;

		if (time)
			*time = add_sat(*time, edge->time);
		if (time && (!group.task || *time > most)) {
			group.task = task;
			group.process = process;
			most = *time;
		}
	}
	for_each_edge(edge, set) {
		const struct task *task = task_of(edge, role, &process);
		size_t number;

		if (!task)
			continue;
		number = map_number(&pids, &task->tgid, sizeof(task->tgid));
		if (number <= MAX_NAMED_PIDS)
			group.pids[number - 1] = task->tgid;
		group.same_comm &= !strcmp(task->comm, group.task->comm);
		group.folded |= role == ROLE_HOLDER ? edge->several_blockers : !!edge->waiter_bits;

		bits[waiter_bit(task) / 64] |= 1ULL << waiter_bit(task) % 64;
		for (size_t i = 0; role != ROLE_HOLDER && edge->waiter_bits && i < ARRAY_SIZE(bits); i++)
			bits[i] |= edge->waiter_bits[i];
	}
	group.nr_tasks = group.folded ? max_u64(max_u64(tids.nr, 2), estimate_tasks(bits)) : tids.nr;
	group.nr_processes = pids.nr;
	return group;
}
