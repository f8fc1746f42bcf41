// SPDX-License-Identifier: GPL-2.0
/*
 * Each host gets a graph and a verdict of its own, so it loses no detail to the others. Causes
 * with the same root are then one, and a host's graph stays only while it has the example of
 * one of the worst.
 */
#include <string.h>

#include "why/fleet.h"

struct host {
	struct graph graph;
	struct why why;
	size_t nr_users;
};

/* The causes of all hosts that have one root. */
struct shared_cause {
	int tier;			/* the highest */
	uint64_t weight;		/* the sum */
	size_t serial;
	const char **hosts;		/* interned */
	size_t nr_hosts;
	struct host *host;		/* that has the example; NULL if none is kept */
	const struct cause *example;
};

struct fleet {
	const struct view *view;
	size_t max_causes;
	struct host *present, *judged;
	struct host *pressed;		/* the one under the heaviest pressure, or NULL */
	struct map by_root;
	struct shared_cause **causes;	/* worst first */
	size_t nr_causes;
	struct graph totals;		/* of all hosts, with no edges */
	struct why why;
};

static void host_put(struct host *host)
{
	if (!host || --host->nr_users)
		return;
	why_free(&host->why);
	graph_free(&host->graph);
	free(host);
}

static struct host *present_host(struct fleet *fleet)
{
	if (!fleet->present) {
		host_put(fleet->judged);
		fleet->judged = NULL;
		fleet->present = xcalloc(1, sizeof(*fleet->present));
		fleet->present->nr_users = 1;
		graph_init(&fleet->present->graph, fleet->view);
	}
	return fleet->present;
}

void fleet_add(struct fleet *fleet, const struct batch *batch)
{
	graph_add(&present_host(fleet)->graph, batch);
	report_add(&fleet->totals.report, batch);
}

static void add_host_name(struct fleet *fleet, struct shared_cause *shared, const char *name)
{
	name = string_intern(name);
	for (size_t i = 0; i < shared->nr_hosts; i++)
		if (shared->hosts[i] == name)
			return;
	*arena_push(&fleet->by_root.arena, shared->hosts, shared->nr_hosts) = name;
}

static void set_example(struct shared_cause *shared, struct host *host, const struct cause *cause)
{
	if (host)
		host->nr_users++;
	host_put(shared->host);
	shared->host = host;
	shared->example = cause;
}

static void take_cause(struct fleet *fleet, struct host *host, const struct cause *cause)
{
	struct shared_cause *shared =
		map_value_by(&fleet->by_root, sizeof(*shared), cause->path.root_name, !cause->severity);
	const struct cause *example = shared->example;

	if (!shared->nr_hosts) {
		shared->serial = fleet->nr_causes;
		*array_push(fleet->causes, fleet->nr_causes) = shared;
	}
	shared->tier = max_u64(shared->tier, cause->tier);
	shared->weight = add_sat(shared->weight, cause->weight);
	add_host_name(fleet, shared, cause->origin->host);
	for (size_t i = 0; i < cause->nr_other_hosts; i++)
		add_host_name(fleet, shared, cause->other_hosts[i]);
	if (!example || (cause->tier - example->tier ?: compare_u64(cause->weight, example->weight)) > 0)
		set_example(shared, host, cause);
}

static int compare_shared(const void *left, const void *right)
{
	const struct shared_cause *a = *(struct shared_cause *const *)left;
	const struct shared_cause *b = *(struct shared_cause *const *)right;

	return b->tier - a->tier ?: compare_u64(b->weight, a->weight) ?: compare_u64(a->serial, b->serial);
}

struct why *fleet_judge_host(struct fleet *fleet)
{
	struct host *host = present_host(fleet);

	graph_finish(&host->graph);
	why_build(&host->why, &host->graph);
	array_for_each(cause, host->why.causes, host->why.nr)
		take_cause(fleet, host, cause);
	/* A cause can rise only by what a host adds, and so has an example when it does. */
	array_sort(fleet->causes, fleet->nr_causes, sizeof(*fleet->causes), compare_shared);
	for (size_t i = fleet->max_causes; i < fleet->nr_causes; i++)
		set_example(fleet->causes[i], NULL, NULL);

	if (host->why.pressure && (!fleet->pressed || host->why.pressure->fact.value > fleet->why.pressure->fact.value)) {
		host_put(fleet->pressed);
		fleet->pressed = host;
		host->nr_users++;
		fleet->why.pressure = host->why.pressure;
		fleet->why.pressure_limit = host->why.pressure_limit;
	}
	fleet->why.calm &= host->why.calm;
	fleet->why.own |= host->why.own;
	fleet->why.unseen_end |= host->why.unseen_end;
	fleet->totals.blurred |= host->graph.blurred;
	fleet->totals.long_sleeps_only |= host->graph.long_sleeps_only;
	fleet->totals.folded |= host->graph.folded;
	fleet->totals.left_out = add_sat(fleet->totals.left_out, host->graph.left_out);
	fleet->judged = host;
	fleet->present = NULL;
	return &host->why;
}

const struct why *fleet_verdict(struct fleet *fleet)
{
	struct why *why = &fleet->why;

	report_sort(&fleet->totals.report);
	pointers_for_each(shared, fleet->causes, fleet->nr_causes) {
		struct cause *cause;

		if (!shared->example) {
			why->nr_not_kept++;
			continue;
		}
		cause = array_push(why->causes, why->nr);
		*cause = *shared->example;
		cause->other_hosts = NULL;
		cause->nr_other_hosts = 0;
		for (size_t i = 0; i < shared->nr_hosts; i++)
			if (strcmp(shared->hosts[i], cause->origin->host))
				*arena_push(&why->arena, cause->other_hosts, cause->nr_other_hosts) = shared->hosts[i];
		why->nr_notable += cause->severity != SEVERITY_MINOR;
	}
	return why;
}

struct fleet *fleet_new(const struct view *view, size_t max_causes)
{
	struct fleet *fleet = xcalloc(1, sizeof(*fleet));

	*fleet = (struct fleet){ view, max_causes, .why = { &fleet->totals, .calm = true } };
	graph_init(&fleet->totals, view);
	return fleet;
}

void fleet_free(struct fleet *fleet)
{
	pointers_for_each(shared, fleet->causes, fleet->nr_causes)
		host_put(shared->host);
	host_put(fleet->judged);
	host_put(fleet->pressed);
	free(fleet->causes);
	map_free(&fleet->by_root);
	why_free(&fleet->why);
	graph_free(&fleet->totals);
	free(fleet);
}
