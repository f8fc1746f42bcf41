// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "model/frames.h"
#include "model/subject.h"
#include "report/rewoken.h"

/* A task that was awake for longer has got somewhere. */
#define LONGEST_AWAKE	(50 * NSEC_PER_MSEC)
/* Two sleeps are at one place if this many frames agree. */
#define PLACE_DEPTH	4

/* Long sleeps at one place, one after another. */
struct run {
	const struct stack *place;
	uint64_t start, end;
	bool open;			/* the task was in its next sleep at the last snapshot */
};

static int compare_starts(const void *a, const void *b)
{
	return compare_u64((*(struct wait *const *)a)->start, (*(struct wait *const *)b)->start);
}

static void see_sleep(struct map *runs, struct wait *sleep)
{
	const struct stack *place = stack_trim(sleep->subject.stack, STACK_HOLDER, PLACE_DEPTH)->identity;
	struct run *run = map_value(runs, &sleep->subject.thread->tid, sizeof(uint32_t), sizeof(*run));

	if (!place || place != run->place || sleep->start < run->end ||
	    sleep->start - run->end > LONGEST_AWAKE)
		*run = (struct run){ place, sleep->start, sleep->start };
	sleep->earlier_sleeps = sleep->start - run->start;
	run->open = !sleep->ended;
	if (sleep->ended && span_length(sleep) >= LONG_WAIT)
		run->end = sleep->end;
	else if (sleep->ended)
		run->place = NULL;
}

void rewoken_update(struct rewoken *rewoken, struct wait *waits, size_t nr, uint64_t now)
{
	struct rewoken next = {};
	struct wait **sleeps = NULL;
	size_t nr_sleeps = 0;

	for (size_t i = 0; i < nr; i++)
		if (is_sleep(&waits[i]) && waits[i].subject.thread)
			*array_push(sleeps, nr_sleeps) = &waits[i];
	array_sort(sleeps, nr_sleeps, sizeof(*sleeps), compare_starts);
	for (size_t i = 0; i < nr_sleeps; i++)
		see_sleep(&rewoken->runs, sleeps[i]);
	free(sleeps);

	/* Not every snapshot has the open sleeps, so a run is kept for a while without one. */
	map_for_each(entry, &rewoken->runs) {
		struct run *run = entry->value;

		if (!run->place || run->start == run->end ||
		    sub_sat(now, run->end) > (run->open ? 3600 : 60) * NSEC_PER_SEC)
			continue;
		*(struct run *)map_value(&next.runs, entry->key, entry->size, sizeof(*run)) = *run;
		pin(&next.pins, run->place);
	}
	rewoken_free(rewoken);
	*rewoken = next;
}

void rewoken_free(struct rewoken *rewoken)
{
	map_free(&rewoken->runs);
	unpin_all(&rewoken->pins);
}
