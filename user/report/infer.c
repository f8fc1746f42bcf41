// SPDX-License-Identifier: GPL-2.0
#include "lockmod_kinds.h"
#include "model/subject.h"
#include "report/infer.h"
#include "util/map.h"

/* Fewer samples than this can make a short wait look much longer. */
#define LEAST_SAMPLES 4

/*
 * A holder is named only if its time is too long to fit wholly before or after the moment,
 * which an open wait never proves. The same goes for its stack, and never for its state.
 */
static void cut_at(struct wait **waits, size_t *nr, const struct wait *wait, uint64_t wall)
{
	uint64_t after = sub_sat(wait->wall, wall), before = sub_sat(span_length(wait), after);
	uint64_t longer = max_u64(before, after), nearly_all = span_length(wait) / 10 * 9;
	uint64_t enough = max_u64(min_u64(longer, nearly_all), 1);
	struct subject subject = wait->subject;

	if (!after || !before)
		return;
	if (wait->holder_stack_time < enough)
		subject.holder.stack = NULL;
	subject.holder.sched = (struct sched_state){};
	if (wait->holder_time < enough && (lockmod_type_is(subject.type, LOCKMOD_HAS_OWNER) ||
					   subject.holder.reason != LOCKMOD_REASON_NO_OWNER))
		subject.holder = (struct holder){ .reason = LOCKMOD_REASON_UNKNOWN };
	*array_push(*waits, *nr) = (struct wait){
		.subject = subject,
		.class = wait->class,
		.start = wait->start,
		.end = wait->start + before,
		.wall = wall,
		.before_load = wait->before_load,
		.earlier_sleeps = wait->earlier_sleeps,
	};
}

struct wait *infer_from_later(const struct snapshot *later, uint64_t wall, size_t *nr)
{
	struct wait *waits = NULL;

	*nr = 0;
	for_each_wait(wait, later)
		cut_at(&waits, nr, wait, wall);
	return waits;
}

/* One thread in one window. */
struct waiter {
	const struct row *blame;	/* with its longest stretch behind one holder */
	uint64_t ended;			/* its longest wait that ended */
};

/* A stretch that is far longer than every wait that ended belongs to one that goes on. */
struct wait *infer_from_blame(const struct origin *origin, const struct window *window, size_t *nr)
{
	uint64_t least = max_u64(origin->stall_min,
				 LEAST_SAMPLES * NSEC_PER_SEC / (origin->sample_hz ?: 1));
	uint64_t nameless[LOCKMOD_NR_TYPES] = {};
	struct wait *waits = NULL;
	struct map waiters = {};

	for (size_t i = 0; i < window->nr_rows; i++) {
		const struct row *row = &window->rows[i];
		const struct subject *subject = &row->subject;
		struct waiter *waiter;

		if (row->kind == LOCKMOD_ROW_THREAD_OTHER)
			nameless[subject->type] = max_u64(nameless[subject->type], row->stats.max);
		if (!subject->thread)
			continue;
		waiter = map_value(&waiters, &subject->thread->tid, sizeof(uint32_t), sizeof(*waiter));
		if (lockmod_rows[row->kind].measure != LOCKMOD_MEASURE_BLAME)
			waiter->ended = max_u64(waiter->ended, row->stats.max);
		else if (!waiter->blame || row->stats.max > waiter->blame->stats.max)
			waiter->blame = row;
	}

	*nr = 0;
	map_for_each(entry, &waiters) {
		const struct waiter *waiter = entry->value;
		const struct row *blame = waiter->blame;

		if (!blame || blame->stats.max < least ||
		    blame->stats.max / 2 <= max_u64(waiter->ended, nameless[blame->subject.type]))
			continue;
		*array_push(waits, *nr) = (struct wait){
			.subject = blame->subject,
			.start = sub_sat(window->end, blame->stats.max),
			.end = window->end,
			.wall = window->wall,
			.from_samples = true,
		};
	}
	map_free(&waiters);
	return waits;
}
