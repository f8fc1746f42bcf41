// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "model/clocks.h"
#include "model/subject.h"
#include "report/coverage.h"

/* The two clocks are not read at one instant. */
#define STEP_NOISE ((int64_t)(100 * NSEC_PER_MSEC))
#define LEAST_GAP NSEC_PER_MSEC

/* Merged captures take turns, so the stretch that a window continues is among the last few. */
static void add_stretch(struct coverage *coverage, const struct batch *batch)
{
	const struct window *window = batch->window;
	struct stretch next = {
		batch->origin->host, origin_boot(batch->origin), window->start, window->end,
		span_start_wall(window), window->wall
	};
	size_t nr = coverage->nr_stretches;

	for (size_t i = sub_sat(nr, coverage->nr_origins); i < nr; i++) {
		struct stretch *known = &coverage->stretches[i];

		if (known->boot == next.boot && known->start <= next.start && next.start <= known->end) {
			if (next.end > known->end) {
				known->end = next.end;
				known->end_wall = next.end_wall;
			}
			return;
		}
	}
	*array_push(coverage->stretches, coverage->nr_stretches) = next;
}

static void add_dropped(struct coverage *coverage, const struct snapshot *snapshot)
{
	for (int class = 0; class < NR_WAIT_CLASSES; class++) {
		const struct wait_serials *more = &snapshot->serials[class];
		struct wait_serials *sum = &coverage->serials[class];

		sum->last = more->last;
		sum->dropped = add_sat(sum->dropped, more->dropped);
		if (more->dropped)
			sum->dropped_before = max_u64(sum->dropped_before, more->dropped_before);
	}
}

void coverage_add(struct coverage *coverage, const struct batch *batch)
{
	size_t i = coverage->nr_origins;
	uint64_t start;

	while (i && coverage->origins[i - 1] != batch->origin)
		i--;
	if (!i)
		*array_push(coverage->origins, coverage->nr_origins) = batch->origin;
	coverage->blind_spots |= batch->origin->blind_spots;
	if (batch->snapshot) {
		add_dropped(coverage, batch->snapshot);
		coverage->untimed = add_sat(coverage->untimed, batch->snapshot->untimed);
		coverage->sleeps_unknown |= !batch->snapshot->has_sleeps || !batch->origin->sleep_min;
		return;
	}
	add_stretch(coverage, batch);
	start = span_start_wall(batch->window);
	coverage->start = coverage->has_span ? min_u64(coverage->start, start) : start;
	coverage->end = max_u64(coverage->end, batch->window->wall);
	coverage->has_span = true;
}

bool coverage_has_many_hosts(const struct coverage *coverage)
{
	for (size_t i = 1; i < coverage->nr_origins; i++)
		if (strcmp(coverage->origins[i]->host, coverage->origins[0]->host))
			return true;
	return false;
}

const char *coverage_host(const struct coverage *coverage)
{
	if (coverage_has_many_hosts(coverage))
		return "several hosts";
	return coverage->nr_origins ? coverage->origins[0]->host : "";
}

uint64_t coverage_span(const struct coverage *coverage)
{
	struct reading from = { UINT64_MAX, coverage->start }, to = { 0, coverage->end };
	int64_t step;

	array_for_each(stretch, coverage->stretches, coverage->nr_stretches) {
		if (stretch->boot != coverage->stretches->boot)
			return sub_sat(to.wall, from.wall);
		from.monotonic = min_u64(from.monotonic, stretch->start);
		to.monotonic = max_u64(to.monotonic, stretch->end);
	}
	step = clock_step(from, to);
	if (step > -STEP_NOISE && step < STEP_NOISE)
		return sub_sat(to.wall, from.wall);
	return sub_sat(to.monotonic, from.monotonic);
}

static int compare_stretches(const void *left, const void *right)
{
	const struct stretch *a = left, *b = right;

	return strcmp(a->boot, b->boot) ?: compare_u64(a->start, b->start);
}

uint64_t coverage_time(const struct coverage *coverage)
{
	size_t nr = coverage->nr_stretches;
	scoped_map hosts = {};
	struct stretch *all = arena_memdup(&hosts.arena, coverage->stretches, nr * sizeof(*all));
	uint64_t time = 0, reached = 0;

	array_sort(all, nr, sizeof(*all), compare_stretches);
	for (size_t i = 0; i < nr; i++) {
		if (i && all[i].boot != all[i - 1].boot)
			reached = 0;
		time = add_sat(time, sub_sat(all[i].end, max_u64(all[i].start, reached)));
		reached = max_u64(reached, all[i].end);
	}
	for (size_t i = 0; i < coverage->nr_origins; i++)
		map_entry(&hosts, coverage->origins[i]->host, strlen(coverage->origins[i]->host) + 1);
	return time / (hosts.nr ?: 1);
}

/*
 * Joins the stretches that have the same ->boot, and adds the gaps between them to @gaps.
 * Returns how many stretches remain.
 */
static size_t join_stretches(struct arena *arena, struct gaps *gaps, struct stretch *all, size_t nr)
{
	size_t kept = 0;

	array_sort(all, nr, sizeof(*all), compare_stretches);
	for (size_t i = 0; i < nr; i++) {
		struct stretch *last = kept ? &all[kept - 1] : NULL;
		uint64_t length;

		if (!last || strcmp(last->boot, all[i].boot)) {
			all[kept++] = all[i];
			continue;
		}
		length = sub_sat(all[i].start, last->end);
		if (length >= LEAST_GAP) {
			*arena_push(arena, gaps->all, gaps->nr) = (struct gap){
				last->host, last->end_wall, all[i].start_wall, length };
			gaps->length = add_sat(gaps->length, length);
		}
		if (all[i].end > last->end) {
			last->end = all[i].end;
			last->end_wall = all[i].end_wall;
		}
	}
	return kept;
}

static int compare_gaps(const void *left, const void *right)
{
	return compare_u64(((const struct gap *)left)->start, ((const struct gap *)right)->start);
}

struct gaps coverage_gaps(struct arena *arena, const struct coverage *coverage)
{
	size_t nr = coverage->nr_stretches;
	struct stretch *all = arena_memdup(arena, coverage->stretches, nr * sizeof(*all));
	struct gaps gaps = {};

	nr = join_stretches(arena, &gaps, all, nr);
	/* Only the wall clock relates the boots of one host, and then the hosts. */
	for (size_t i = 0; i < nr; i++) {
		all[i].boot = all[i].host;
		all[i].start = all[i].start_wall;
		all[i].end = all[i].end_wall;
	}
	nr = join_stretches(arena, &gaps, all, nr);
	for (size_t i = 0; i < nr; i++) {
		all[i].boot = "";
		all[i].host = NULL;
	}
	join_stretches(arena, &gaps, all, nr);
	array_sort(gaps.all, gaps.nr, sizeof(*gaps.all), compare_gaps);
	return gaps;
}

void coverage_free(struct coverage *coverage)
{
	free(coverage->origins);
	free(coverage->stretches);
	*coverage = (struct coverage){};
}
