// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "model/frames.h"
#include "model/label.h"
#include "model/resource.h"
#include "model/source.h"
#include "model/subject.h"
#include "report/charges.h"
#include "report/deduce.h"
#include "report/rewoken.h"
#include "util/map.h"

/* What is known of one load of the module. */
struct instance {
	struct charges charges;
	struct rewoken rewoken;
	uint64_t covered;		/* by windows */
	uint64_t unlisted;		/* no_slot, less the waits that have ended unmatched since */
	struct serial_cursor {
		bool known;
		uint64_t last;		/* ended waits up to this one are accounted for */
	} cursors[NR_WAIT_CLASSES];
};

struct deducer {
	struct source source;
	struct source *inner;
	struct map instances;
	struct snapshot snapshot;
	struct wait *waits;
	struct window window;
	struct row *rows;
};

/*
 * The module names whoever ended a wait by letting the lock go. But any task can thaw a
 * filesystem, and a worker can give back a semaphore that was taken for some I/O.
 */
static bool correct_holder(struct subject *subject)
{
	static const char *const thaws[] = { "thaw_super*", NULL };
	const struct lock_object *object = subject->lock ? subject->lock->object : NULL;
	struct holder *holder = &subject->holder;
	bool thawed = stack_has_frame(holder->site, thaws);

	if (subject->type == LOCKMOD_TYPE_PERCPU_READ && (thawed || (object && object->fs_type)))
		*holder = (struct holder){
			LOCKMOD_REASON_FROZEN, .releaser = thawed || !holder->site ? holder->task : NULL,
		};
	else if (subject->type != LOCKMOD_TYPE_SEMAPHORE)
		return false;
	else if (stack_passes_on_event(holder->site) || stack_passes_on_event(holder->stack))
		*holder = (struct holder){ LOCKMOD_REASON_IO };
	else if (holder->task && task_is_worker(holder->task))
		*holder = (struct holder){ LOCKMOD_REASON_NO_OWNER };
	return true;
}

static void correct_rows(struct deducer *deducer, struct batch *batch)
{
	const struct window *window = batch->window;

	for (size_t i = 0; i < window->nr_rows; i++) {
		const struct row *row = &window->rows[i];
		struct subject subject = row->subject;

		if (lockmod_rows[row->kind].measure != LOCKMOD_MEASURE_BLAME || !correct_holder(&subject))
			continue;
		if (batch->window == window) {
			deducer->rows = xreallocarray(deducer->rows, window->nr_rows, sizeof(*row));
			deducer->window = *window;
			deducer->window.rows = memcpy(deducer->rows, window->rows,
						      window->nr_rows * sizeof(*row));
			batch->window = &deducer->window;
		}
		/* The time until a release is not that of a hold. */
		deducer->rows[i].subject = subject;
		deducer->rows[i].stats.hold_time = 0;
		deducer->rows[i].stats.hold_max = 0;
	}
}

static void see_window(struct instance *instance, const struct batch *batch)
{
	const struct window *window = batch->window;

	/* Waits from a time that nobody recorded were not dropped. */
	for (int class = 0; class < NR_WAIT_CLASSES; class++)
		if (window->first == 1 || window->start > instance->covered)
			instance->cursors[class].known = window->first == 1;
	instance->covered = max_u64(instance->covered, window->end);
	if (batch->origin->counts_left_out)
		return;
	instance->unlisted = sub_sat(add_sat(instance->unlisted,
					     window->counters[LOCKMOD_COUNTER_NO_SLOT]),
				     window->counters[LOCKMOD_COUNTER_UNMATCHED]);
	charges_add(&instance->charges, window);
}

/* Serials are given as waits end, so each missing one ended before the next that is there. */
static uint64_t end_of_last_gap(const struct map *kept, uint64_t serial, uint64_t wall)
{
	const struct wait *wait;

	for (; serial && (wait = map_get(kept, &serial, sizeof(serial))); serial--)
		wall = wait->wall;
	return wall;
}

/* A snapshot's own count stands, except for what an overlapping capture has counted already. */
static void count_dropped(struct serial_cursor *cursor, struct snapshot *snapshot,
			  enum wait_class class)
{
	struct wait_serials *serials = &snapshot->serials[class];
	uint64_t lowest = UINT64_MAX, highest = serials->last, nr = 0, gaps;
	struct map kept = {};

	for_each_wait(wait, snapshot) {
		if (!wait->ended || wait->class != class)
			continue;
		map_entry(&kept, &wait->serial, sizeof(wait->serial))->value = (void *)wait;
		if (wait->serial > cursor->last) {
			lowest = min_u64(lowest, wait->serial);
			highest = max_u64(highest, wait->serial);
			nr++;
		}
	}
	if (highest) {
		if (!cursor->known && !serials->last)
			cursor->last = lowest - 1;
		gaps = sub_sat(sub_sat(highest, cursor->last), nr);
		*cursor = (struct serial_cursor){ true, max_u64(cursor->last, highest) };
		if (!serials->last || gaps < serials->dropped)
			serials->dropped = gaps;
		serials->last = highest;
		if (serials->dropped)
			serials->dropped_before = end_of_last_gap(&kept, highest, snapshot->wall);
	}
	map_free(&kept);
}

static void see_snapshot(struct deducer *deducer, struct instance *instance, struct batch *batch)
{
	struct snapshot *snapshot = &deducer->snapshot;

	*snapshot = *batch->snapshot;
	snapshot->nr_waits = 0;
	for_each_wait(wait, batch->snapshot) {
		struct wait *copy = array_push(deducer->waits, snapshot->nr_waits);

		*copy = *wait;
		if (wait->subject.holder.reason != LOCKMOD_REASON_READERS)
			correct_holder(&copy->subject);
		if (wait->ended)
			charges_explain(&instance->charges, copy);
	}
	snapshot->waits = deducer->waits;
	rewoken_update(&instance->rewoken, deducer->waits, snapshot->nr_waits, snapshot->now);
	charges_prune(&instance->charges, snapshot);
	for (int class = 0; class < NR_WAIT_CLASSES; class++)
		count_dropped(&instance->cursors[class], snapshot, class);
	if (instance->unlisted)
		snapshot->maybe_left_out = true;
	batch->snapshot = snapshot;
}

static int deducer_next(struct source *source, struct batch *batch)
{
	struct deducer *deducer = container_of(source, struct deducer, source);
	int status = source_pull(source, deducer->inner, batch);
	struct instance *instance;
	uint64_t key[2];

	if (status <= 0)
		return status;

	key[0] = (uintptr_t)origin_boot(batch->origin);
	key[1] = batch->origin->instance;
	instance = map_value(&deducer->instances, key, sizeof(key), sizeof(*instance));
	if (batch->window) {
		correct_rows(deducer, batch);
		see_window(instance, batch);
	} else {
		see_snapshot(deducer, instance, batch);
	}
	return 1;
}

static void deducer_close(struct source *source)
{
	struct deducer *deducer = container_of(source, struct deducer, source);

	deducer->inner->close(deducer->inner);
	map_for_each(entry, &deducer->instances) {
		struct instance *instance = entry->value;

		charges_free(&instance->charges);
		rewoken_free(&instance->rewoken);
	}
	free(deducer->rows);
	map_free(&deducer->instances);
	free(deducer->waits);
	free(deducer);
}

struct source *deduce_source(struct source *inner)
{
	struct deducer *deducer = xcalloc(1, sizeof(*deducer));

	deducer->source.next = deducer_next;
	deducer->source.close = deducer_close;
	deducer->inner = inner;
	return &deducer->source;
}
