/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Puts the events of all CPUs in order of time. perf reads its buffers in rounds, so no
 * event is older than the newest of the round before the last.
 */
#ifndef LOCKMOD_PERF_ORDER_H
#define LOCKMOD_PERF_ORDER_H

#include "perf/event.h"

/* Begins as all zeroes. */
struct order {
	struct queued_event *events;
	size_t next, nr_ready, nr;
	size_t bytes;
	uint64_t serial;
	uint64_t newest;	/* of all */
	uint64_t round_end;	/* the newest when the last round ended */
	uint64_t complete;	/* no more events are due from before this */
	bool overflowed;	/* some had to be let go before their round had ended */
};

/* Only when order_peek() gives NULL. */
void order_add(struct order *order, const struct event *event);
void order_finish(struct order *order);

/* The next event, or NULL if more must be added first. */
const struct event *order_peek(const struct order *order);
void order_pop(struct order *order);

void order_free(struct order *order);

#endif
