// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "perf/recording.h"

/* Two rounds of perf lock record's buffers on 256 CPUs take about this much. */
#define MAX_BYTES (1 << 30)

struct queued_event {
	uint64_t time, serial;
	struct event *event;
};

static size_t event_size(const struct event *event)
{
	return offsetof(struct event, frames) + event->nr_frames * sizeof(*event->frames);
}

static int compare_events(const void *left, const void *right)
{
	const struct queued_event *a = left, *b = right;

	return compare_u64(a->time, b->time) ?: compare_u64(a->serial, b->serial);
}

/* Makes ready the events up to @time, and at least @least of them. */
static void release(struct order *order, uint64_t time, size_t least)
{
	array_sort(order->events, order->nr, sizeof(*order->events), compare_events);
	order->nr_ready = least;
	while (order->nr_ready < order->nr && order->events[order->nr_ready].time <= time)
		order->nr_ready++;
}

static void drop_popped(struct order *order)
{
	if (!order->next)
		return;
	order->nr -= order->next;
	memmove(order->events, order->events + order->next, order->nr * sizeof(*order->events));
	order->next = 0;
	order->nr_ready = 0;
}

void order_add(struct order *order, const struct event *event)
{
	size_t size = event_size(event);

	drop_popped(order);
	if (event->kind == EVENT_ROUND) {
		if (order->complete < order->round_end)
			release(order, order->round_end, 0);
		order->complete = order->round_end;
		order->round_end = order->newest;
		return;
	}
	*array_push(order->events, order->nr) =
		(struct queued_event){ event->time, order->serial++, memcpy(xmalloc(size), event, size) };
	order->newest = max_u64(order->newest, event->time);
	order->bytes += size;
	if (order->bytes > MAX_BYTES) {
		release(order, 0, order->nr / 2);
		order->overflowed = true;
	}
}

void order_finish(struct order *order)
{
	drop_popped(order);
	release(order, 0, order->nr);
}

const struct event *order_peek(const struct order *order)
{
	return order->next < order->nr_ready ? order->events[order->next].event : NULL;
}

void order_pop(struct order *order)
{
	struct event *event = order->events[order->next++].event;

	order->bytes -= event_size(event);
	free(event);
}

void order_free(struct order *order)
{
	while (order->next < order->nr)
		order_pop(order);
	free(order->events);
}
