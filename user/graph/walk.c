// SPDX-License-Identifier: GPL-2.0
#include "graph/graph.h"
#include "model/label.h"

/* Holds that are shorter on average do harm only by their number. */
#define SHORT_HOLD	NSEC_PER_MSEC
/* A window's row does not say when its waits were, but two this long in one window overlap. */
#define LONG_IN_WINDOW	(100 * NSEC_PER_MSEC)

/* What a blocker was itself waiting for while it held the others up. */
struct onward {
	struct edge_set edges;
	uint64_t time;			/* the part of the blocker's time that this explains */
};

/* Whether the task of @edge waits for another task, and not on its own account. */
static bool is_behind_others(const struct edge *edge)
{
	return !(edge->kind->flags & RESOURCE_OWN) ||
	       (edge->subject.holder.task && !task_is_kernel(edge->subject.holder.task,
							     edge->subject.holder.process));
}

/* Whether the blocker of @edge can have been in @wait, which is its own, during @edge. */
static bool can_be_during(const struct edge *edge, const struct edge *wait)
{
	const struct holder *holder = &edge->subject.holder;

	if ((wait->subject.thread->start != holder->task->start && !edge->server) ||
	    wait->kind == &resource_spinning || wait->kind == &resource_cpu ||
	    (edge_is_lock(edge) && wait->resource == edge->resource) || edge_is_coarse(edge) ||
	    edge_is_coarse(wait))
		return false;
	if (edge->open || edge_is_sleep(edge) || (edge->exact_span && !holder->sched.state))
		return true;
	if (holder->sched.state)
		return edge->holder_waits_for == wait->kind ||
		       (edge->holder_waits_for && edge->holder_waits_for != &resource_lock &&
			!holder->stack && edge_is_sleep(wait));
	return edge->max >= LONG_IN_WINDOW && wait->max >= edge->max / 2;
}

/* The time of @wait that falls within @edge, if it was spread evenly. */
static uint64_t time_within(const struct edge *edge, const struct edge *wait)
{
	/* Blame by release is booked at the release, which may be early in its window. */
	bool late = !edge->exact_span && edge->subject.holder.evidence == LOCKMOD_EVIDENCE_RELEASE;
	uint64_t start = sub_sat(edge->start, late ? min_u64(edge->max, NSEC_PER_SEC) : 0);
	uint64_t overlap = sub_sat(min_u64(edge->end, wait->end), max_u64(start, wait->start));

	if (overlap >= span_length(wait))
		return overlap ? wait->time : 0;
	return (double)overlap / span_length(wait) * wait->time;
}

/* Adds to @onward, which has one entry for waits on the task's own account and one for the rest. */
static void explain_edge(struct arena *arena, const struct graph *graph, const struct edge *edge,
			 struct onward *onward, struct map *taken)
{
	const struct edge_set *waits = graph_waits_of(graph, edge->boot, edge->subject.holder.task);
	uint64_t times[2][NR_EDGE_MEASURES] = {}, sums[2] = {}, left = edge->time;
	const struct resource_kind *sampled = edge->holder_waits_for;

	for_each_edge(wait, waits) {
		uint64_t time = time_within(edge, wait);
		size_t nr_taken = taken->nr;
		bool behind;

		if (!time || !can_be_during(edge, wait))
			continue;
		behind = is_behind_others(wait);
		times[behind][wait->measure] = add_sat(times[behind][wait->measure], time);
		sums[behind] = max_u64(sums[behind], times[behind][wait->measure]);
		if (map_number(taken, &wait, sizeof(wait)) > nr_taken)
			edge_set_add(arena, &onward[behind].edges, wait);
	}
	/* A sample that shows it behind others is proof, even if that wait was too short to keep. */
	if (sampled && !(sampled->flags & RESOURCE_OWN))
		sums[true] = left;
	for (int behind = true; behind >= 0; behind--) {
		uint64_t time = sums[behind];

		/* A folded edge has the time of several waiters, all of which the blocker held up. */
		if (edge->time > span_length(edge) && time < left)
			time = min_u64(time, span_length(edge)) >= span_length(edge) / 2 ? left : 0;
		time = min_u64(time, left);
		onward[behind].time = add_sat(onward[behind].time, time);
		left -= time;
	}
}

/* The wait in which the holder of an open wait is stuck too, with its blame; or an empty set. */
static struct edge_set stuck_in(struct arena *arena, const struct graph *graph,
				const struct edge *edge)
{
	const struct edge_set *waits = graph_waits_of(graph, edge->boot, edge->subject.holder.task);
	const struct queue *queue = edge->queue->behind ?: edge->chain->closes;
	const struct edge *open = NULL;
	struct edge_set found = {};

	for_each_edge(wait, waits) {
		if (wait->open && wait->queue == queue &&
		    (edge->chain->deadlock || wait->open->wait.before_load ||
		     wait->time >= min_u64(LONG_WAIT, edge->time / 2)))
			open = wait;
		if (open && (wait == open || (wait->measure == EDGE_BLAME && wait->end > open->start &&
					      wait->resource == open->resource)))
			edge_set_add(arena, &found, wait);
	}
	return found;
}

/*
 * Returns the waits that take most of the time of the step's main blocker, or an empty set.
 * Sets @victim if it spent most of that time behind other tasks, whether or not those are known.
 */
static struct edge_set follow(struct arena *arena, const struct graph *graph, const struct step *step,
			      bool *victim)
{
	const struct blocker *blocker = step->main;
	struct edge_set evidence = {};
	struct onward onward[2] = {};
	scoped_map taken = {};

	if (blocker->edge->queue) {
		evidence = stuck_in(arena, graph, blocker->edges.heaviest);
		*victim = evidence.nr && is_behind_others(evidence.heaviest);
		if (evidence.nr)
			return evidence;
		for_each_edge(edge, &step->edges)
			if (edge->measure == EDGE_BLAME && edge->blocker == blocker->edge->blocker)
				edge_set_add(arena, &evidence, edge);
	}
	/* In a long window, only the stalls say when it was. */
	if (edge_is_coarse(blocker->edges.heaviest))
		for_each_edge(edge, &step->edges)
			if (edge->measure == EDGE_STALL && edge->blocker == blocker->edge->blocker)
				edge_set_add(arena, &evidence, edge);
	if (!evidence.nr || (!blocker->edge->queue && evidence.time < blocker->edges.time / 2))
		evidence = blocker->edges;
	for_each_edge(edge, &evidence)
		explain_edge(arena, graph, edge, onward, &taken);

	*victim = onward[true].time > evidence.time / 2;
	*victim |= blocker->waits_for && !(blocker->waits_for->flags & RESOURCE_OWN);
	if (*victim)
		return onward[true].edges;
	return onward[false].time > evidence.time / 2 ? onward[false].edges : (struct edge_set){};
}

/* The times at which the main blocker was seen without a CPU, if that may be why it was slow. */
static struct edge_set starved(struct arena *arena, const struct graph *graph, const struct step *step)
{
	struct edge_set found = {};
	scoped_map seen = {};

	if (edge_is_lock(step->edge) && step->main->state != LOCKMOD_RUN_RUNNABLE)
		return found;
	for_each_edge(edge, &step->main->edges) {
		for_each_edge(wait, graph_waits_of(graph, edge->boot, edge->subject.holder.task)) {
			size_t nr_seen = seen.nr;

			if (wait->kind == &resource_cpu && wait->end >= edge->start && wait->start <= edge->end &&
			    wait->blocker != edge->waiter && map_number(&seen, &wait, sizeof(wait)) > nr_seen)
				edge_set_add(arena, &found, wait);
		}
	}
	return found;
}

/* Where virtual CPUs are descheduled, all who queue for a spinlock seem to hold it for long. */
static bool is_mutual(const struct graph *graph, const struct step *step)
{
	const struct edge *held = step->main->edge;
	struct span span = edge_set_span(&step->edges);
	uint64_t time = 0;

	if (!is_from_queue(step->main) || held->blocker == held->waiter)
		return false;
	for_each_edge(edge, &graph->all)
		if (edge->boot == held->boot && edge->resource == held->resource &&
		    edge->measure == held->measure && edge->waiter == held->blocker &&
		    edge->blocker == held->waiter && edge->end > span.start && edge->start < span.end)
			time = add_sat(time, edge->time);
	return time >= step->main->edges.time / 2;
}

static bool is_volume(const struct step *step)
{
	uint64_t hold = step->main ? step->main->hold_avg : 0;

	return step->known_share > 0.5 && step->count && step->edges.max < step->edges.time / 10 &&
	       (hold ?: step->edges.time / step->count) < SHORT_HOLD;
}

static enum reason reason_of(const struct step *step)
{
	const struct edge *edge = step->nr_blockers ? step->blockers[0].edge : step->edge;

	if (edge->queue && edge->queue->best->lost_wakeup)
		return REASON_LOST_WAKEUP;
	if (edge->subject.holder.reason == LOCKMOD_REASON_FROZEN)
		return REASON_FROZEN;
	if (edge->kind == &resource_cpu)
		return REASON_CPU_HOG;
	if (step->runnable_share > 0.5)
		return REASON_CPU_SHORTAGE;
	if (edge->kind->service && step->main)
		return REASON_SERVER;
	if (edge_has_waker(edge))
		return step->main ? REASON_SLOW_WAKER : REASON_UNKNOWN;
	if (edge_is_lock(edge) && is_volume(step))
		return REASON_VOLUME;
	return step->main ? REASON_SLOW_HOLDER : REASON_UNKNOWN;
}

/* A kernel thread that ends a sleep works for others, and the culprit lies before or after it. */
static void judge_step(struct path *path, const struct step *step)
{
	const struct blocker *main = step->main;
	enum reason reason = reason_of(step);

	if (main && (reason == REASON_SLOW_WAKER || reason == REASON_SLOW_HOLDER) &&
	    (edge_is_sleep(step->edge) || edge_has_waker(step->edge)) &&
	    task_is_kernel(main->tasks.task, main->tasks.process))
		return;
	if (reason == REASON_UNKNOWN)
		return;
	path->reason = reason;
	path->culprit = reason == REASON_CPU_SHORTAGE ? NULL : main;
}

static void set_root(struct path *path)
{
	const struct step *last = path->steps[path->nr - 1];
	const struct resource_kind *beyond = last->main ? last->main->waits_for : NULL;
	const struct edge *edge = last->edge;

	path->root = edge_is_lock(edge) && last->nr_locks == 1 ? edge->resource : edge->pool;
	path->root_name = edge->pool;
	if (path->disk && (!path->culprit || !culprit_is_in_path(path))) {
		path->root = hash_words(path->disk->number);
		path->root_name = hash_words(path->culprit ? hash_name(path->culprit->tasks.task->comm) : 0,
					     RESOURCE_STORAGE, path->reason);
	} else if (path->culprit) {
		path->root = path->culprit->edge->blocker;
		path->root_name = hash_words(hash_name(path->culprit->tasks.task->comm), edge->pool);
	} else if (path->limit.name || path->server) {
		path->root = hash_words(hash_name(path->limit.name ?: path->server), hash_name(path->limit.cgroup));
		path->root_name = hash_name(path->limit.name ?: path->server);
	} else if ((beyond && (beyond->flags & RESOURCE_STORAGE)) ||
		   (last->nr_blockers && last->blockers->edge->subject.holder.reason == LOCKMOD_REASON_IO)) {
		path->root = RESOURCE_STORAGE;
	}
}

struct path graph_walk(struct arena *arena, const struct graph *graph, const struct edge_set *edges)
{
	struct edge_set next = *edges;
	scoped_map visited = {};
	struct path path = {};
	bool victim = false;

walk:
	while (next.nr) {
		struct step *step = step_describe(arena, &next);
		const struct edge *edge = step->edges.heaviest;
		uint64_t key = hash_words(edge->resource, step->waiters.task ? step->waiters.task->tid : 0);

		if (map_number(&visited, &key, sizeof(key)) <= path.nr) {
			path.cycle = true;
			path.culprit = NULL;
			path.reason = edge->chain && edge->chain->deadlock ? REASON_DEADLOCK : REASON_UNKNOWN;
			break;
		}
		*arena_push(arena, path.steps, path.nr) = step;
		step->place = place_of(arena, graph, &step->edges);
		step->mutual = step->main && is_mutual(graph, step);
		if (step->mutual)
			step->main = NULL;
		judge_step(&path, step);
		victim = false;
		if (!step->main || edge->kind == &resource_cpu)
			break;
		next = follow(arena, graph, step, &victim);
		if (!next.nr && !victim)
			next = starved(arena, graph, step);
		if (victim) {
			path.culprit = NULL;
			path.reason = REASON_UNKNOWN;
		}
	}
	if (!path.cycle && !victim) {
		path_find_root(arena, graph, &path);
		next = path_enter_loop(arena, graph, &path);
		if (next.nr) {
			path = (struct path){ path.steps, path.nr };
			goto walk;
		}
	}
	set_root(&path);
	return path;
}
