// SPDX-License-Identifier: GPL-2.0
/*
 * At each snapshot, the last few seconds get a verdict. A cause above minor in it either belongs
 * to an incident that is open, or begins one. An incident has a graph of its own, for the verdict
 * on all of it, and ends when no look has seen it for a while.
 */
#include <stdlib.h>
#include <string.h>

#include "model/subject.h"
#include "util/msg.h"
#include "why/incidents.h"

/* What one look covers. */
#define HORIZON		(6 * NSEC_PER_SEC)
#define MAX_ROWS	65536
#define QUIET		(30 * NSEC_PER_SEC)
/* A cause can be major for a second, and yet cost less than this. Nobody is told of that. */
#define LEAST_LOSS	NSEC_PER_SEC
#define MAX_OPEN	8
#define MAX_MARKS	32

struct recent {
	struct recent *next;
	struct batch batch;
	struct batch_store store;
	bool looked_at;
};

struct incident {
	struct incident *next;
	uint64_t number;		/* 0 until its beginning has been told */
	uint64_t start, end;
	uint64_t seen;			/* monotonic: the last look that saw it */
	uint64_t marks[MAX_MARKS];	/* the latest; see marks_of() */
	size_t nr_marks;
	struct graph graph;
};

struct incidents {
	const struct view *view;
	void (*tell)(const struct incident_event *event, void *data);
	void *data;
	const struct origin *origin;
	uint64_t now;			/* monotonic */
	bool has_snapshots;		/* in this boot */
	struct recent *oldest, *newest;
	size_t nr_rows;			/* in those */
	struct incident *open;
	size_t nr_open;
	uint64_t nr_begun;
	bool overflowed;		/* and that has been noted */
};

/*
 * Causes are of one incident if they have one root, or one victim that waits for the same thing.
 * The root alone would not do, since a culprit may be found only as the hang goes on or ends.
 */
struct marks {
	uint64_t root, victim;
};

static struct marks marks_of(const struct cause *cause)
{
	return (struct marks){
		cause->path.root,
		hash_words(cause->victim.edges.heaviest->waiter, cause->path.steps[0]->edge->pool),
	};
}

static bool has_mark(const struct incident *incident, uint64_t mark)
{
	for (size_t i = 0; i < min_u64(incident->nr_marks, MAX_MARKS); i++)
		if (incident->marks[i] == mark)
			return true;
	return false;
}

static void add_mark(struct incident *incident, uint64_t mark)
{
	if (!has_mark(incident, mark))
		incident->marks[incident->nr_marks++ % MAX_MARKS] = mark;
}

static bool belongs_to(const struct incident *incident, const struct cause *cause)
{
	struct marks marks = marks_of(cause);

	return has_mark(incident, marks.root) || has_mark(incident, marks.victim);
}

static void start_graph(struct incidents *incidents, struct graph *graph)
{
	graph_init(graph, incidents->view);
	for (const struct recent *recent = incidents->oldest; recent; recent = recent->next)
		graph_add(graph, &recent->batch);
}

static void tell(struct incidents *incidents, const struct incident *incident,
		 enum incident_phase phase, struct why *why, struct cause *cause)
{
	incidents->tell(&(struct incident_event){
		phase, incident->number, incident->start, incident->end, why, cause
	}, incidents->data);
}

static void tell_beginning(struct incidents *incidents, struct incident *incident, struct why *why,
			   struct cause *cause)
{
	if (incident->number)
		return;
	incident->number = ++incidents->nr_begun;
	tell(incidents, incident, INCIDENT_BEGAN, why, cause);
}

/* Returns NULL if there is no room. */
static struct incident *new_incident(struct incidents *incidents, const struct cause *cause)
{
	struct incident *incident;

	if (incidents->nr_open == MAX_OPEN) {
		if (!incidents->overflowed)
			note("over %d incidents are going on at once, and the rest get no event; see lockmod-read why -v",
			     MAX_OPEN);
		incidents->overflowed = true;
		return NULL;
	}
	incident = xcalloc(1, sizeof(*incident));
	incident->start = cause->start;
	incident->seen = incidents->now;
	start_graph(incidents, &incident->graph);
	incidents->nr_open++;
	return incident;
}

static void take_cause(struct incidents *incidents, struct why *why, struct cause *cause)
{
	struct incident **link = &incidents->open, *incident;

	while (*link && !belongs_to(*link, cause))
		link = &(*link)->next;
	if (!*link && cause->time >= LEAST_LOSS)
		*link = new_incident(incidents, cause);
	incident = *link;
	if (!incident)
		return;
	incident->end = max_u64(incident->end, cause->end);
	add_mark(incident, marks_of(cause).root);
	add_mark(incident, marks_of(cause).victim);
	/* Suspects are searched for only in a hang's second snapshot, so that is worth the wait. */
	if (cause->path.culprit || incident->seen < incidents->now)
		tell_beginning(incidents, incident, why, cause);
	incident->seen = incidents->now;
}

static void close_incident(struct incidents *incidents, struct incident **link, enum incident_phase phase)
{
	struct incident *incident = *link;
	struct cause *cause = NULL;
	struct why why;

	graph_finish(&incident->graph);
	why_build(&why, &incident->graph);
	/* A peak within it would come first, but the one that cost most is the whole. */
	array_for_each(each, why.causes, why.nr)
		if (belongs_to(incident, each) && (!cause || (each->severity && each->time > cause->time)))
			cause = each;
	tell_beginning(incidents, incident, &why, cause);
	tell(incidents, incident, phase, &why, cause);
	why_free(&why);
	graph_free(&incident->graph);
	*link = incident->next;
	free(incident);
	if (!--incidents->nr_open)
		incidents->overflowed = false;
}

static void look(struct incidents *incidents)
{
	struct graph graph;
	struct why why;

	start_graph(incidents, &graph);
	graph_finish(&graph);
	why_build(&why, &graph);
	for (size_t i = 0; i < why.nr_notable; i++)
		take_cause(incidents, &why, &why.causes[i]);
	why_free(&why);
	graph_free(&graph);
	for (struct recent *recent = incidents->oldest; recent; recent = recent->next)
		recent->looked_at = true;
}

static void close_quiet(struct incidents *incidents)
{
	for (struct incident **link = &incidents->open; *link;) {
		if (incidents->now - (*link)->seen >= QUIET)
			close_incident(incidents, link, INCIDENT_ENDED);
		else
			link = &(*link)->next;
	}
}

static size_t nr_rows(const struct batch *batch)
{
	return batch->window ? batch->window->nr_rows : batch->snapshot->nr_waits;
}

/* The history in a capture has no snapshots, and is looked at as it passes. */
static void drop_oldest(struct incidents *incidents)
{
	struct recent *oldest = incidents->oldest;

	if (!oldest->looked_at)
		look(incidents);
	incidents->oldest = oldest->next;
	incidents->nr_rows -= nr_rows(&oldest->batch);
	batch_store_free(&oldest->store);
	free(oldest);
}

static void end_boot(struct incidents *incidents)
{
	while (incidents->oldest)
		drop_oldest(incidents);
	while (incidents->open)
		close_incident(incidents, &incidents->open, incidents->open->seen == incidents->now ?
							    INCIDENT_UNFINISHED : INCIDENT_ENDED);
	incidents->now = 0;
	incidents->has_snapshots = false;
}

static void keep(struct incidents *incidents, const struct batch *batch)
{
	struct recent *recent = xcalloc(1, sizeof(*recent));

	recent->batch = *batch;
	batch_copy(&recent->store, &recent->batch);
	*(incidents->oldest ? &incidents->newest->next : &incidents->oldest) = recent;
	incidents->newest = recent;
	incidents->nr_rows += nr_rows(batch);
}

void incidents_add(struct incidents *incidents, const struct batch *batch)
{
	uint64_t now = batch_reading(batch).monotonic;

	if (incidents->origin && strcmp(incidents->origin->host, batch->origin->host))
		die("--follow describes one host, and the input has several");
	if (incidents->origin && origin_boot(incidents->origin) != origin_boot(batch->origin))
		end_boot(incidents);
	incidents->origin = batch->origin;
	while (incidents->oldest && (incidents->nr_rows + nr_rows(batch) > MAX_ROWS ||
				     sub_sat(now, batch_reading(&incidents->oldest->batch).monotonic) >= HORIZON))
		drop_oldest(incidents);
	incidents->now = max_u64(incidents->now, now);
	keep(incidents, batch);
	for (struct incident *incident = incidents->open; incident; incident = incident->next)
		graph_add(&incident->graph, batch);
	if (batch->snapshot)
		look(incidents);
	/* However late the next snapshot is, it may show that an incident went on. */
	incidents->has_snapshots |= !!batch->snapshot;
	if (batch->snapshot || !incidents->has_snapshots)
		close_quiet(incidents);
}

struct incidents *incidents_new(const struct view *view,
				void (*tell_event)(const struct incident_event *event, void *data), void *data)
{
	struct incidents *incidents = xcalloc(1, sizeof(*incidents));

	*incidents = (struct incidents){ view, tell_event, data };
	return incidents;
}

void incidents_finish(struct incidents *incidents)
{
	end_boot(incidents);
	free(incidents);
}
