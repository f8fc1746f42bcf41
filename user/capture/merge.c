// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "capture/capture.h"
#include "model/source.h"
#include "util/msg.h"
#include "util/units.h"

struct range {
	uint64_t first, last;
};

/* Sorted, and neither overlapping nor adjacent. */
struct range_set {
	struct range *ranges;
	size_t nr;
};

/* What has been delivered from one load of the module. */
struct instance {
	const char *boot;
	struct range_set windows, serials[NR_WAIT_CLASSES];
	struct range unnumbered; /* the times of the last window that had rows but no numbers */
};

struct input {
	struct source *source;
	struct instance *instance;	/* of batch; NULL while the next one has to be read */
	struct batch batch;
	bool done;
};

struct merge {
	struct source source;
	struct input *inputs;
	size_t nr_inputs;
	struct map instances;
	struct snapshot snapshot;
	struct wait *waits;
	uint64_t repeated_windows, repeated_stalls, overlapping_windows;
};

/* The index of the first range that does not end before @number. */
static size_t range_find(const struct range_set *set, uint64_t number)
{
	return number ? array_count_up_to(set->ranges, set->nr, last, number - 1) : 0;
}

static const struct range *range_overlap(const struct range_set *set, uint64_t first, uint64_t last)
{
	size_t at = range_find(set, first);

	return at < set->nr && set->ranges[at].first <= last ? &set->ranges[at] : NULL;
}

/* The range must overlap none in the set. */
static void range_add(struct range_set *set, uint64_t first, uint64_t last)
{
	size_t from = range_find(set, first), to = from;

	if (from && set->ranges[from - 1].last + 1 == first)
		first = set->ranges[--from].first;
	if (to < set->nr && set->ranges[to].first == last + 1)
		last = set->ranges[to++].last;
	if (from == to)
		set->ranges = array_grow(set->ranges, set->nr, sizeof(*set->ranges));
	memmove(set->ranges + from + 1, set->ranges + to, (set->nr - to) * sizeof(*set->ranges));
	set->ranges[from] = (struct range){ first, last };
	set->nr = set->nr + 1 + from - to;
}

static struct instance *instance_of(struct merge *merge, const struct origin *origin)
{
	uint64_t key[] = {
		origin->instance,
		(uintptr_t)string_intern(origin->host),
		(uintptr_t)string_intern(origin->boot_id),
	};
	struct instance *instance = map_value(&merge->instances, key, sizeof(key), sizeof(*instance));

	instance->boot = instance->boot ?: origin_boot(origin);
	return instance;
}

static bool is_earlier(const struct input *input, const struct input *other)
{
	struct reading a = batch_reading(&input->batch), b = batch_reading(&other->batch);

	if (input->instance->boot == other->instance->boot && a.monotonic && b.monotonic)
		return a.monotonic < b.monotonic;
	return a.wall < b.wall;
}

/*
 * A later capture can hold as one what an earlier one holds as several windows. Part of
 * a window cannot be taken, so only the wide one keeps the totals whole. It ends no
 * sooner than its parts, so it is at the head of its input when they come up.
 */
static bool wider_one_follows(const struct merge *merge, const struct input *input)
{
	const struct window *window = input->batch.window;

	for (size_t i = 0; i < merge->nr_inputs; i++) {
		const struct window *other = merge->inputs[i].batch.window;

		if (merge->inputs[i].instance == input->instance && other && other->first &&
		    other->first <= window->first && other->last >= window->last &&
		    other->last - other->first > window->last - window->first &&
		    !range_overlap(&input->instance->windows, other->first, other->last))
			return true;
	}
	return false;
}

static bool take_unnumbered(struct merge *merge, struct range *last, const struct window *window)
{
	if (!window->nr_rows)
		return true;
	if (window->end && last->first == window->start && last->last == window->end) {
		merge->repeated_windows++;
		return false;
	}
	*last = (struct range){ window->start, window->end };
	return true;
}

static bool take_window(struct merge *merge, const struct input *input)
{
	const struct window *window = input->batch.window;
	struct range_set *taken = &input->instance->windows;
	const struct range *overlap;

	if (!window->first)
		return take_unnumbered(merge, &input->instance->unnumbered, window);
	overlap = range_overlap(taken, window->first, window->last);
	if (overlap && (overlap->first > window->first || overlap->last < window->last)) {
		merge->overlapping_windows++;
		return false;
	}
	if (overlap || wider_one_follows(merge, input)) {
		merge->repeated_windows++;
		return false;
	}
	range_add(taken, window->first, window->last);
	return true;
}

/* Leaves out the ended waits that another input had. Sleeps count as stalls here. */
static const struct snapshot *take_snapshot(struct merge *merge, const struct input *input)
{
	size_t kept = 0;

	for_each_wait(wait, input->batch.snapshot) {
		struct range_set *taken = &input->instance->serials[wait->class];

		if (wait->ended && wait->serial) {
			if (range_overlap(taken, wait->serial, wait->serial)) {
				merge->repeated_stalls++;
				continue;
			}
			range_add(taken, wait->serial, wait->serial);
		}
		*array_push(merge->waits, kept) = *wait;
	}
	merge->snapshot = *input->batch.snapshot;
	merge->snapshot.waits = merge->waits;
	merge->snapshot.nr_waits = kept;
	return &merge->snapshot;
}

static void note_overlaps(struct merge *merge)
{
	struct arena *arena = &merge->instances.arena;

	if (merge->repeated_windows || merge->repeated_stalls)
		note("the captures overlap: %s and %s came twice, and count once",
		     count_text(arena, merge->repeated_windows, "window"),
		     count_text(arena, merge->repeated_stalls, "stall"));
	if (merge->overlapping_windows)
		note("warning: left out %s that only partly came twice, so totals are too low",
		     count_text(arena, merge->overlapping_windows, "window"));
	merge->repeated_windows = 0;
	merge->repeated_stalls = 0;
	merge->overlapping_windows = 0;
}

/* An input is read only when its last batch is no longer needed, so that one pipe streams. */
static int find_earliest(struct merge *merge, struct input **earliest, struct retry *retry)
{
	*earliest = NULL;
	array_for_each(input, merge->inputs, merge->nr_inputs) {
		if (!input->instance && !input->done) {
			int status = source_pull(&merge->source, input->source, &input->batch);

			*retry = input->batch.retry;
			if (status < 0)
				return status;
			input->done = !status;
			if (status)
				input->instance = instance_of(merge, input->batch.origin);
		}
		if (input->instance && (!*earliest || is_earlier(input, *earliest)))
			*earliest = input;
	}
	return 0;
}

static int merge_next(struct source *source, struct batch *batch)
{
	struct merge *merge = container_of(source, struct merge, source);
	struct input *input;
	bool taken;

	do {
		int status = find_earliest(merge, &input, &batch->retry);

		if (status)
			return status;
		if (!input) {
			note_overlaps(merge);
			return 0;
		}
		*batch = input->batch;
		if (batch->snapshot)
			batch->snapshot = take_snapshot(merge, input);
		taken = batch->snapshot || take_window(merge, input);
		input->instance = NULL;
	} while (!taken);
	return 1;
}

static void merge_close(struct source *source)
{
	struct merge *merge = container_of(source, struct merge, source);

	for (size_t i = 0; i < merge->nr_inputs; i++)
		merge->inputs[i].source->close(merge->inputs[i].source);
	map_for_each(entry, &merge->instances) {
		struct instance *instance = entry->value;

		free(instance->windows.ranges);
		for (int class = 0; class < NR_WAIT_CLASSES; class++)
			free(instance->serials[class].ranges);
	}
	map_free(&merge->instances);
	free(merge->waits);
	free(merge->inputs);
	free(merge);
}

struct source *capture_merge(struct source **sources, size_t nr)
{
	struct merge *merge = xcalloc(1, sizeof(*merge));

	merge->source.next = merge_next;
	merge->source.close = merge_close;
	merge->inputs = xcalloc(nr, sizeof(*merge->inputs));
	merge->nr_inputs = nr;
	for (size_t i = 0; i < nr; i++)
		merge->inputs[i].source = sources[i];
	return &merge->source;
}
