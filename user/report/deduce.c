// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "model/source.h"
#include "model/subject.h"
#include "report/charges.h"
#include "report/deduce.h"
#include "util/map.h"

/* What is known of one load of the module. */
struct instance {
	struct charges charges;
	uint64_t covered;		/* by windows */
	uint64_t unlisted;		/* no_slot, less the waits that have ended unmatched since */
	bool has_serial;
	uint64_t serial;		/* stalls up to this one are accounted for */
	uint64_t sleep_serial;		/* and sleeps */
};

struct deducer {
	struct source source;
	struct source *inner;
	struct map instances;
	struct snapshot snapshot;
	struct wait *stalls;
};

static void see_window(struct instance *instance, const struct batch *batch)
{
	const struct window *window = batch->window;

	/* Stalls from a time that nobody recorded were not dropped. */
	if (window->start > instance->covered)
		instance->has_serial = false;
	if (window->first == 1)
		instance->has_serial = true;
	instance->covered = max_u64(instance->covered, window->end);
	if (batch->origin->counts_left_out)
		return;
	instance->unlisted = sub_sat(add_sat(instance->unlisted,
					     window->counters[LOCKMOD_COUNTER_NO_SLOT]),
				     window->counters[LOCKMOD_COUNTER_UNMATCHED]);
	charges_add(&instance->charges, window);
}

/* Serials are given as stalls end, so each missing one ended before the next that is there. */
static uint64_t end_of_last_gap(const struct wait *waits, size_t nr, uint64_t serial, uint64_t wall)
{
	const struct wait *wait;
	struct map kept = {};

	for (size_t i = 0; i < nr; i++)
		map_entry(&kept, &waits[i].serial, sizeof(serial))->value = (void *)&waits[i];
	for (; serial && (wait = map_get(&kept, &serial, sizeof(serial))); serial--)
		wall = wait->wall;
	map_free(&kept);
	return wall;
}

/* A snapshot's own count stands, except for what an overlapping capture has counted already. */
static void count_dropped(struct instance *instance, struct snapshot *snapshot)
{
	uint64_t lowest = UINT64_MAX, highest = snapshot->last_serial, nr = 0, gaps;

	for (size_t i = 0; i < snapshot->nr_stalls; i++) {
		uint64_t serial = snapshot->stalls[i].serial;

		if (serial > instance->serial) {
			lowest = min_u64(lowest, serial);
			highest = max_u64(highest, serial);
			nr++;
		}
	}
	if (!highest)
		return;
	if (!instance->has_serial && !snapshot->last_serial)
		instance->serial = lowest - 1;
	gaps = sub_sat(sub_sat(highest, instance->serial), nr);
	instance->serial = max_u64(instance->serial, highest);
	instance->has_serial = true;

	if (!snapshot->last_serial || gaps < snapshot->dropped_stalls)
		snapshot->dropped_stalls = gaps;
	snapshot->last_serial = highest;
	if (snapshot->dropped_stalls)
		snapshot->dropped_before = end_of_last_gap(snapshot->stalls, snapshot->nr_stalls,
							   highest, snapshot->wall);
}

/* Likewise, but every snapshot with sleeps has its own count. */
static void count_dropped_sleeps(struct instance *instance, struct snapshot *snapshot)
{
	uint64_t gaps = sub_sat(snapshot->last_sleep_serial, instance->sleep_serial);

	for (size_t i = 0; i < snapshot->nr_sleeps; i++)
		gaps = sub_sat(gaps, snapshot->sleeps[i].serial > instance->sleep_serial);
	instance->sleep_serial = max_u64(instance->sleep_serial, snapshot->last_sleep_serial);
	snapshot->dropped_sleeps = min_u64(snapshot->dropped_sleeps, gaps);
	if (snapshot->dropped_sleeps)
		snapshot->dropped_sleeps_before =
			end_of_last_gap(snapshot->sleeps, snapshot->nr_sleeps,
					snapshot->last_sleep_serial, snapshot->wall);
}

static void see_snapshot(struct deducer *deducer, struct instance *instance, struct batch *batch)
{
	struct snapshot *snapshot = &deducer->snapshot;

	*snapshot = *batch->snapshot;
	deducer->stalls = xreallocarray(deducer->stalls, snapshot->nr_stalls + 1,
					sizeof(*deducer->stalls));
	for (size_t i = 0; i < snapshot->nr_stalls; i++) {
		deducer->stalls[i] = snapshot->stalls[i];
		charges_explain(&instance->charges, &deducer->stalls[i]);
	}
	snapshot->stalls = deducer->stalls;
	charges_prune(&instance->charges, snapshot);
	count_dropped(instance, snapshot);
	count_dropped_sleeps(instance, snapshot);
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
	if (batch->window)
		see_window(instance, batch);
	else
		see_snapshot(deducer, instance, batch);
	return 1;
}

static void deducer_close(struct source *source)
{
	struct deducer *deducer = container_of(source, struct deducer, source);

	deducer->inner->close(deducer->inner);
	map_for_each(entry, &deducer->instances)
		charges_free(&((struct instance *)entry->value)->charges);
	map_free(&deducer->instances);
	free(deducer->stalls);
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
