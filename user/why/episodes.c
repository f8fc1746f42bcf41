// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "why/verdict.h"

/* A rate is waiting time per unit of time, so 1 is one task's whole time. */
#define NOTABLE_RATE	0.05
#define STEADY_RATE	0.01
/* A burst is this many times the resource's usual rate. */
#define BURST_FACTOR	4
/* It takes this long to tell what is usual. */
#define USUAL_SPAN	(20 * NSEC_PER_SEC)
/* One such wait shows even in a window so long that it thins out the rate. */
#define NOTABLE_WAIT	(100 * NSEC_PER_MSEC)

struct finder {
	struct arena *arena;
	const struct graph *graph;
	struct episodes episodes;
	struct edge_set rest;		/* the edges that are in no episode yet */
	enum severity least;		/* of the episodes that are wanted now */
};

/* From this moment on, the rate is higher by change, and is then rate. */
struct level {
	uint64_t from, length;
	enum edge_measure measure;
	double change, rate;
};

static int compare_rates(const void *left, const void *right)
{
	const struct level *a = left, *b = right;

	return (a->rate < b->rate) - (a->rate > b->rate);
}

static int compare_starts(const void *left, const void *right)
{
	const struct edge *const *a = left, *const *b = right;

	return compare_u64((*a)->start, (*b)->start) ?: compare_u64((uintptr_t)*a, (uintptr_t)*b);
}

/* Each edge is spread over a second at least, or any short wait would be a burst. */
static uint64_t spread_of(const struct edge *edge)
{
	return max_u64(span_length(edge), NSEC_PER_SEC);
}

/* Returns two levels for each edge, in order of time. The caller frees them. */
static struct level *levels_of(const struct edge_set *edges)
{
	struct level *levels = xcalloc(2 * edges->nr, sizeof(*levels)), *level = levels;
	double rates[NR_EDGE_MEASURES] = {};

	for_each_edge(edge, edges) {
		double rate = (double)edge->time / spread_of(edge);

		*level++ = (struct level){ edge->start, 0, edge->measure, rate };
		*level++ = (struct level){ add_sat(edge->start, spread_of(edge)), 0, edge->measure, -rate };
	}
	array_sort(levels, 2 * edges->nr, sizeof(*levels), compare_first);
	for (level = levels; level < levels + 2 * edges->nr - 1; level++) {
		rates[level->measure] += level->change;
		for (int measure = 0; measure < NR_EDGE_MEASURES; measure++)
			level->rate = rates[measure] > level->rate ? rates[measure] : level->rate;
		level->length = level[1].from - level->from;
	}
	return levels;
}

/* The median over the time that was recorded. */
static double usual_rate(const struct edge_set *edges, uint64_t recorded)
{
	struct level *levels __scoped = levels_of(edges);
	uint64_t covered = 0;
	double rate = 0;

	array_sort(levels, 2 * edges->nr, sizeof(*levels), compare_rates);
	for (size_t i = 0; recorded >= USUAL_SPAN && i < 2 * edges->nr && covered <= recorded / 2; i++) {
		covered = add_sat(covered, levels[i].length);
		rate = levels[i].rate;
	}
	return covered > recorded / 2 ? rate : 0;
}

static uint64_t main_blocker(struct arena *arena, const struct edge_set *edges)
{
	const struct blocker *main = step_describe(arena, edges)->main;

	return main ? main->edge->blocker : 0;
}

/* A second victim of one resource makes an episode of its own if it was behind a third party. */
static void add_episode(struct finder *finder, struct arena *scratch, struct episode episode,
			const struct victim *victim)
{
	struct edge_sets groups = edge_set_split(scratch, &episode.edges, by_waiter);
	uint64_t blocker = main_blocker(scratch, &victim->edges);
	struct edge_set all = episode.edges;
	scoped_map apart = {};

	for_each_set(group, &groups) {
		struct episode second = { .kind = episode.kind, .severity = SEVERITY_MAJOR };
		uint64_t other;

		if (episode.kind == EPISODE_HANG || !victim->tasks.task ||
		    !victim_find(scratch, finder->graph, group, 0).severity)
			continue;
		other = main_blocker(scratch, group);
		if (!other || other == blocker || other == victim->edges.heaviest->waiter)
			continue;
		edge_set_add_all(finder->arena, &second.edges, group);
		*arena_push(finder->arena, finder->episodes.all, finder->episodes.nr) = second;
		map_entry(&apart, &group->heaviest->waiter, sizeof(uint64_t))->value = group;
	}
	episode.edges = (struct edge_set){};
	for_each_edge(edge, &all)
		if (!map_get(&apart, &edge->waiter, sizeof(edge->waiter)))
			edge_set_add(finder->arena, &episode.edges, edge);
	*arena_push(finder->arena, finder->episodes.all, finder->episodes.nr) = episode;
}

/* Makes @edges an episode, and returns true, if they are notable enough. */
static bool offer(struct finder *finder, const struct edge_set *edges, int kind)
{
	struct span span = edge_set_span(edges);
	scoped_arena scratch = {};
	struct victim victim;

	if ((kind != EPISODE_HANG && edges->time < NOTABLE_TIME) ||
	    (kind == EPISODE_STEADY && edges->time < STEADY_RATE * span_length(&span)))
		return false;
	victim = victim_find(&scratch, finder->graph, edges, 0);
	if (victim.severity >= finder->least)
		add_episode(finder, &scratch, (struct episode){ *edges, kind, victim.severity }, &victim);
	return victim.severity >= finder->least;
}

/*
 * Takes the bursts out of @edges, which are of one resource, and adds the others to @rest. A long
 * burst that is minor as a whole is searched once more, for a peak of twice its own usual rate.
 */
static void find_bursts(struct finder *finder, struct edge_set *edges, uint64_t span, int factor,
			struct edge_set *rest)
{
	double least = factor * usual_rate(edges, span);
	struct level *levels = levels_of(edges);
	struct edge_sets bursts = {};
	uint64_t end = 0;

	array_sort(edges->edges, edges->nr, sizeof(*edges->edges), compare_starts);
	for_each_edge(edge, edges) {
		uint64_t middle = add_sat(edge->start, spread_of(edge) / 2);
		double rate = levels[array_count_up_to(levels, 2 * edges->nr, from, middle) - 1].rate;

		if (edge->max < LONG_WAIT && (rate < least || (rate < NOTABLE_RATE && edge->max < NOTABLE_WAIT))) {
			edge_set_add(finder->arena, rest, edge);
			continue;
		}
		if (!bursts.nr || sub_sat(edge->start, end) > LONGEST_PAUSE)
			*arena_push(finder->arena, bursts.sets, bursts.nr) = (struct edge_set){};
		edge_set_add(finder->arena, &bursts.sets[bursts.nr - 1], edge);
		end = max_u64(end, edge->end);
	}
	free(levels);
	for_each_set(burst, &bursts) {
		struct span whole = edge_set_span(burst);

		if (offer(finder, burst, EPISODE_BURST))
			continue;
		if (factor == BURST_FACTOR && span_length(&whole) >= USUAL_SPAN)
			find_bursts(finder, burst, span_length(&whole), 2, rest);
		else
			edge_set_add_all(finder->arena, rest, burst);
	}
}

static void search_resource(struct finder *finder, struct edge_set *edges)
{
	struct edge_set steady = {};

	find_bursts(finder, edges, graph_recorded(finder->graph, edges->heaviest->boot), BURST_FACTOR,
		    &steady);
	if (!offer(finder, &steady, EPISODE_STEADY))
		edge_set_add_all(finder->arena, &finder->rest, &steady);
}

/* The open edge of a hang that @edge is, or is the blame for; or NULL. */
static const struct edge *hang_of(const struct graph *graph, const struct edge *edge)
{
	if (edge->open)
		return edge_is_stuck(edge) ||
		       (edge->chain && span_length(&edge->chain->oldest->wait) >= LONG_WAIT) ? edge : NULL;
	if (edge->measure != EDGE_BLAME || !edge->subject.thread)
		return NULL;
	for_each_edge(open, graph_waits_of(graph, edge->boot, edge->subject.thread)) {
		if (!open->open)
			break;
		if (open->selected && open->resource == edge->resource && edge->end > open->start)
			return hang_of(graph, open);
	}
	return NULL;
}

/* Each chain is one hang, and so are the sleepers on each resource. */
static void find_hangs(struct finder *finder)
{
	scoped_map hangs = {};

	for_each_edge(edge, &finder->graph->all) {
		const struct edge *open = edge->selected ? hang_of(finder->graph, edge) : NULL;
		uint64_t key = !open ? 0 : (uintptr_t)open->chain ?: hash_words(by_boot(open), open->resource);

		if (open)
			edge_set_add(finder->arena,
				     map_value(&hangs, &key, sizeof(key), sizeof(struct edge_set)), edge);
		else if (edge->selected)
			edge_set_add(finder->arena, &finder->rest, edge);
	}
	map_for_each(entry, &hangs)
		offer(finder, entry->value, EPISODE_HANG);
}

/* All the locks that tasks of one name wait for, all their sleeps, and all their spinning. */
static uint64_t by_waiter_and_class(const struct edge *edge)
{
	return hash_words(edge->waiter, edge_is_sleep(edge) ? 0 : (uintptr_t)edge->kind);
}

struct episodes episodes_find(struct arena *arena, const struct graph *graph)
{
	/* Resources that are minor one by one may add up, and a crowd may drown one victim's burst. */
	static const struct {
		edge_key_fn *key;
		enum severity least;
	} passes[] = {
		{ by_resource, SEVERITY_MAJOR }, { by_pool, SEVERITY_MAJOR },
		{ by_waiter_and_class, SEVERITY_MAJOR }, { by_pool, SEVERITY_MINOR },
	};
	struct finder finder = { arena, graph };

	find_hangs(&finder);
	for (size_t i = 0; i < ARRAY_SIZE(passes); i++) {
		struct edge_sets boots = edge_set_split(arena, &finder.rest, by_boot);

		finder.rest = (struct edge_set){};
		finder.least = passes[i].least;
		for_each_set(boot, &boots) {
			struct edge_sets resources = edge_set_split(arena, boot, passes[i].key);

			for_each_set(resource, &resources)
				search_resource(&finder, resource);
		}
	}
	return finder.episodes;
}
