// SPDX-License-Identifier: GPL-2.0
/* One step of a walk: what was waited for, and behind whom. */
#include "graph/graph.h"

#define MANY_TICKS 10

static const struct symbol *section_of(const struct edge *edge)
{
	const struct holder *holder = &edge->subject.holder;
	const struct stack *stack = holder->section ?: holder->stack ?: holder->site;

	return stack && !edge_is_sleep(edge) ? stack->frames[0] : NULL;
}

static uint64_t by_section(const struct edge *edge)
{
	return hash_words(section_of(edge) ? (uintptr_t)section_of(edge)->name : 0);
}

static uint64_t by_state(const struct edge *edge)
{
	return edge->subject.holder.sched.state;
}

static uint64_t by_parent(const struct edge *edge)
{
	const struct process *process = edge->subject.holder.process;

	return process && *process->parent_comm ? hash_name(process->parent_comm) : 0;
}

static uint64_t by_holder_call(const struct edge *edge)
{
	return (uintptr_t)edge->holder_errand.call;
}

static uint64_t by_holder_wait(const struct edge *edge)
{
	return (uintptr_t)edge->holder_waits_for;
}

/* An address can be reused, so the object around a lock tells locks apart too. */
static uint64_t by_object(const struct edge *edge)
{
	const struct lock *lock = edge->subject.lock;

	return edge_is_lock(edge) && lock && lock->object ? hash_words(edge->resource, lock->object->id) : 0;
}

static double part_of(uint64_t part, uint64_t whole)
{
	return part < whole ? (double)part / whole : !!whole;
}

struct blocker *blocker_describe(struct arena *arena, const struct edge_set *edges, double share)
{
	struct blocker *blocker = arena_memdup(arena, &(struct blocker){ *edges, .share = share },
					       sizeof(*blocker));
	struct edge_set section = edge_set_main(arena, &blocker->edges, by_section);
	struct edge_set state = edge_set_main(arena, &blocker->edges, by_state);
	struct edge_set asleep = edge_set_main(arena, &blocker->edges, by_holder_wait);
	struct edge_set parent = edge_set_main(arena, &blocker->edges, by_parent);
	struct edge_set work = edge_set_main(arena, &blocker->edges, by_holder_call);
	uint64_t time = blocker->edges.time, hold_time = 0, samples = 0;

	blocker->edge = section.heaviest;
	blocker->section = section_of(section.heaviest);
	blocker->tasks = edge_set_tasks(&blocker->edges, ROLE_HOLDER);
	blocker->section_share = part_of(section.time, time);
	blocker->state_share = part_of(state.time, time);
	if (blocker->state_share >= 0.25)
		blocker->state = state.heaviest->subject.holder.sched.state;
	if (parent.time > time / 2)
		blocker->parent = parent.heaviest->subject.holder.process->parent_comm;
	if (work.nr)
		blocker->work = work.heaviest->holder_errand.call;
	if (asleep.time > time / 2)
		blocker->waits_for = asleep.heaviest->holder_waits_for;
	for_each_edge(edge, &blocker->edges) {
		hold_time = add_sat(hold_time, edge->hold_time);
		samples = add_sat(samples, edge->hold_samples);
		blocker->hold_max = max_u64(blocker->hold_max, edge->hold_max);
	}
	blocker->hold_avg = samples ? hold_time / samples : 0;
	return blocker;
}

static void find_stall(struct blocker *blocker, const struct step *step)
{
	for_each_edge(edge, &step->edges)
		if (edge->measure == EDGE_STALL && edge->blocker == blocker->edge->blocker &&
		    (!blocker->stall || edge->max > blocker->stall->max))
			blocker->stall = edge;
}

/*
 * Open waits show who has the lock now. That task may have only just got it, after a queue of
 * others that blame shows.
 */
static bool present_holder_counts(const struct edge_set *open, const struct edge_set *blame)
{
	const struct edge *present = open->heaviest;
	uint64_t named = 0;

	if (present->chain->alarm || !present->subject.holder.task)
		return true;
	for_each_edge(edge, blame) {
		if (edge->blocker == present->blocker && edge->max >= LONG_WAIT)
			return true;
		named = add_sat(named, edge->subject.holder.task ? edge->time : 0);
	}
	return named < open->time / 2;
}

/*
 * A task that took a spinlock with no trace is seen only if its CPU's tick falls into the hold.
 * So if the ticks found one task time and again, the holds that they missed are probably its too.
 */
static struct edge_set with_ticks_scaled(struct arena *arena, const struct edge_set *blame)
{
	struct edge_set ticks = {}, scaled = {}, main;
	uint64_t missed = 0, samples = 0;

	for_each_edge(edge, blame) {
		if (is_likely(&edge->subject.holder))
			edge_set_add(arena, &ticks, edge);
		else if (edge->subject.holder.reason == LOCKMOD_REASON_NO_OWNER)
			missed = add_sat(missed, edge->time);
		else
			edge_set_add(arena, &scaled, edge);
	}
	main = edge_set_main(arena, &ticks, by_blocker);
	for_each_edge(edge, &main)
		samples = add_sat(samples, edge->hold_samples);
	if (samples < MANY_TICKS || main.time < ticks.time / 10 * 9 || ticks.time < missed / 4)
		return *blame;
	for_each_edge(edge, &ticks)
		edge_set_add_part(arena, &scaled, edge, edge->time * (1 + (double)missed / ticks.time));
	return scaled;
}

/* The edges that say best who the blockers were. */
static struct edge_set choose_evidence(struct arena *arena, const struct edge_set *edges)
{
	struct edge_set open = {}, blame = {}, stalls = {};

	if (!edge_is_lock(edges->heaviest)) {
		for_each_edge(edge, edges)
			if (edge->measure == (edge_is_sleep(edge) ? EDGE_TOTAL : EDGE_BLAME))
				edge_set_add(arena, &blame, edge);
		return blame.time > edges->time / 2 ? blame : *edges;
	}
	for_each_edge(edge, edges)
		if (edge->queue || edge->measure == EDGE_BLAME || edge->measure == EDGE_STALL)
			edge_set_add(arena, edge->queue ? &open :
				     edge->measure == EDGE_BLAME ? &blame : &stalls, edge);
	if (open.nr && open.time >= edges->time / 2 && present_holder_counts(&open, &blame))
		return open;
	return blame.time >= stalls.time / 2 ? with_ticks_scaled(arena, &blame) : stalls;
}

/*
 * One task answers for a step if it has more of the time than any other, and than what is not
 * known, and a third of that in which the lock was held. A spinlock's queue is weaker evidence,
 * since a slow hand-over counts as holding, so there it takes half.
 */
static void find_blockers(struct arena *arena, struct step *step)
{
	struct edge_set evidence = choose_evidence(arena, &step->edges);
	struct edge_sets all = edge_set_split(arena, &evidence, by_blocker);
	uint64_t total = max_u64(evidence.time, step->edges.time);
	uint64_t known = 0, handover = 0, runnable = 0;

	for_each_edge(edge, &evidence) {
		const struct holder *holder = &edge->subject.holder;

		if (holder->reason == LOCKMOD_REASON_HANDOVER)
			handover = add_sat(handover, edge->time);
		if (holder->task || holder->reason == LOCKMOD_REASON_HANDOVER)
			known = add_sat(known, edge->time);
		if (holder->sched.state == LOCKMOD_RUN_RUNNABLE)
			runnable = add_sat(runnable, edge->time);
	}
	step->known_share = part_of(known, total);
	step->runnable_share = part_of(runnable, total);

	for_each_set(set, &all) {
		struct blocker *blocker = &step->blockers[step->nr_blockers];

		if (step->nr_blockers == MAX_BLOCKERS || part_of(set->time, total) < TRIFLING_SHARE)
			break;
		*blocker = *blocker_describe(arena, set, part_of(set->time, total));
		find_stall(blocker, step);
		step->nr_blockers++;
		if (!step->main && blocker->tasks.task && handover <= total / 2 &&
		    set->time > sub_sat(total, known) &&
		    set->time >= sub_sat(total, handover) / (is_from_queue(blocker) ? 2 : 3))
			step->main = blocker;
	}
}

/* A file can be renamed, so its latest name counts. Not every edge of a lock has its object. */
static const struct edge *find_name(struct arena *arena, struct step *step)
{
	struct edge_sets objects = edge_set_split(arena, &step->edges, by_object);
	const struct edge *best = step->edges.heaviest;

	if (objects.nr && objects.sets[0].time <= step->edges.time / 2)
		step->nr_locks = max_u64(step->nr_locks, objects.nr);
	if (objects.nr) {
		best = objects.sets[0].heaviest;
		for_each_edge(edge, &objects.sets[0])
			if (edge->end > best->end)
				best = edge;
	}
	for_each_edge(edge, &step->edges)
		if (!best->subject.stack && !objects.nr && edge->subject.stack)
			best = edge;
	return best;
}

struct step *step_describe(struct arena *arena, const struct edge_set *edges)
{
	struct edge_sets resources = edge_set_split(arena, edges, by_resource);
	const struct edge *heaviest = resources.sets[0].heaviest;
	struct step *step = arena_alloc(arena, sizeof(*step));

	/* Light locks stay together, unless one of them has most of the time. */
	step->edges = *edges;
	if (!edge_is_lock(heaviest) || heaviest->open || resources.sets[0].time > edges->time / 2) {
		step->edges = resources.sets[0];
		resources.nr = 1;
	}
	step->nr_locks = max_u64(resources.nr, 1 + heaviest->several_locks);
	step->edge = find_name(arena, step);
	step->waiters = edge_set_tasks(&step->edges, ROLE_WAITER);
	for_each_edge(edge, &step->edges) {
		step->mixed |= resources.nr > 1 && edge->subject.stack && edge->pool != step->edge->pool;
		step->count = add_sat(step->count, edge->measure == EDGE_TOTAL ? edge->count : 0);
	}
	find_blockers(arena, step);
	return step;
}

static uint64_t by_call(const struct edge *edge)
{
	return (uintptr_t)edge->errand.call;
}

static uint64_t by_filesystem(const struct edge *edge)
{
	const struct lock_object *object = edge_object(edge);

	return object && object->fs_dev ? object->fs_dev : edge->server ? edge->server->device : 0;
}

static uint64_t by_file(const struct edge *edge)
{
	const struct lock_object *object = edge_object(edge);

	return object && object->path ? hash_words(object->fs_dev, hash_name(object->path)) : 0;
}

struct place place_of(struct arena *arena, const struct graph *graph, const struct edge_set *edges)
{
	struct edge_set call = edge_set_main(arena, edges, by_call);
	struct edge_set filesystem = edge_set_main(arena, edges, by_filesystem);
	struct edge_set file = edge_set_main(arena, edges, by_file);
	struct edge_set disk = edge_set_main(arena, edges, by_disk);
	const char *boot = edges->heaviest->boot;
	struct place place = {};

	if (call.time > edges->time / 2)
		place.call = call.heaviest->errand.call;
	if (filesystem.time > edges->time / 2)
		place.mount = facts_text(&graph->facts, boot, FACT_MOUNT, by_filesystem(filesystem.heaviest),
					 edge_set_span(edges));
	/* Only the longer sleeps have objects. */
	if (file.time > edges->time / 2 && file.time >= filesystem.time / 10 * 9)
		place.file = edge_object(file.heaviest);
	if (disk.time > edges->time / 2)
		place.disk = graph_disk(graph, boot, by_disk(disk.heaviest)).name;
	return place;
}
