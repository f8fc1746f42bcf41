/* SPDX-License-Identifier: GPL-2.0 */
/* Finds where incidents begin and end, in the batches of one host as they come. */
#ifndef LOCKMOD_INCIDENTS_H
#define LOCKMOD_INCIDENTS_H

#include "why/verdict.h"

enum incident_phase {
	INCIDENT_BEGAN,
	INCIDENT_ENDED,
	INCIDENT_UNFINISHED,		/* it was going on when the batches, or their boot, ended */
};

struct incident_event {
	enum incident_phase phase;
	uint64_t number;		/* from 1 */
	uint64_t start, end;		/* wall; so far, unless it has ended */
	struct why *why;		/* of the last few seconds, or else of the whole incident */
	struct cause *cause;		/* in that; NULL if it is too light to be found there */
};

struct incidents;

/* Takes the filter from @view. An event is valid only during the call of @tell. */
struct incidents *incidents_new(const struct view *view,
				void (*tell)(const struct incident_event *event, void *data), void *data);
void incidents_add(struct incidents *incidents, const struct batch *batch);

/* Tells of the end of those that are left, and frees @incidents. */
void incidents_finish(struct incidents *incidents);

#endif
