// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "lockmod_kinds.h"
#include "report/deduce.h"

#define MAX_CHARGES	BIT(17)
/* A wait that ends while a snapshot is taken can be in neither of its lists. */
#define GRACE		NSEC_PER_SEC

struct charge {
	uint32_t waiter, holder;
	uint64_t lock;
	const struct stack *stack;	/* the holder's */
	uint64_t start, end;		/* of its window */
	uint64_t time;
};

/* Of one stack: all its charges in the windows of a stall, and what cannot lie outside that. */
struct share {
	const struct stack *stack;
	uint64_t most, least;
};

static void renew_pins(struct charges *charges)
{
	unpin_all(&charges->pins);
	for (size_t i = 0; i < charges->nr; i++)
		pin(&charges->pins, charges->all[i].stack);
}

static void drop_lightest(struct charges *charges)
{
	for (uint64_t bar = NSEC_PER_MSEC; charges->nr > MAX_CHARGES / 2; bar = add_sat(bar, bar)) {
		size_t kept = 0;

		for (size_t i = 0; i < charges->nr; i++)
			if (charges->all[i].time > bar)
				charges->all[kept++] = charges->all[i];
		charges->nr = kept;
	}
	charges->from = charges->to;
	renew_pins(charges);
}

void charges_add(struct charges *charges, const struct window *window)
{
	if (window->start > charges->to)
		charges->from = window->start;
	charges->to = max_u64(charges->to, window->end);

	array_for_each(row, window->rows, window->nr_rows) {
		const struct subject *subject = &row->subject;

		if (row->kind != LOCKMOD_ROW_BLAME &&
		    lockmod_rows[row->kind].measure == LOCKMOD_MEASURE_BLAME)
			charges->from = charges->to;
		if (row->kind != LOCKMOD_ROW_BLAME || !subject->thread || !subject->lock ||
		    !subject->holder.task)
			continue;
		if (charges->nr == MAX_CHARGES)
			drop_lightest(charges);
		pin(&charges->pins, subject->holder.stack);
		*array_push(charges->all, charges->nr) = (struct charge){
			subject->thread->tid, subject->holder.task->tid, subject->lock->id,
			subject->holder.stack, window->start, window->end, row->stats.time,
		};
	}
}

/* Fills @shares, and returns the sum of all charges, with a stack or without. */
static uint64_t sum_shares(const struct charges *charges, const struct wait *stall,
			   struct map *shares)
{
	const struct subject *subject = &stall->subject;
	uint64_t total = 0;

	array_for_each(charge, charges->all, charges->nr) {
		struct share *share;
		uint64_t outside;

		if (charge->waiter != subject->thread->tid || charge->lock != subject->lock->id ||
		    charge->holder != subject->holder.task->tid ||
		    charge->end <= stall->start || charge->start >= stall->end)
			continue;
		total = add_sat(total, charge->time);
		if (!charge->stack)
			continue;
		outside = sub_sat(stall->start, charge->start) + sub_sat(charge->end, stall->end);
		share = map_value(shares, &charge->stack, sizeof(charge->stack), sizeof(*share));
		share->stack = charge->stack;
		share->most = add_sat(share->most, charge->time);
		share->least = add_sat(share->least, sub_sat(charge->time, outside));
	}
	return total;
}

/*
 * The same windows can hold other waits of the thread. Those have no more than the time that
 * lies outside the stall, and no more than what the stall's own holder_time leaves over.
 */
void charges_explain(const struct charges *charges, struct wait *stall)
{
	uint64_t missing = add_sat(sub_sat(charges->from, stall->start),
				   sub_sat(stall->end, charges->to));
	struct subject *subject = &stall->subject;
	uint64_t foreign, rival = 0;
	struct share best = {};
	scoped_map shares = {};

	if (stall->holder_stack_time || !subject->thread || !subject->lock || !subject->holder.task)
		return;
	foreign = sub_sat(sum_shares(charges, stall, &shares), sub_sat(stall->holder_time, missing));
	map_for_each(entry, &shares) {
		const struct share *share = entry->value;

		rival = max_u64(rival, min_u64(share->most, best.most));
		if (share->most > best.most)
			best = *share;
	}

	best.least = min_u64(max_u64(best.least, sub_sat(best.most, foreign)), stall->holder_time);
	if (best.least > min_u64(stall->holder_time / 2, add_sat(rival, missing))) {
		subject->holder.stack = best.stack;
		stall->holder_stack_time = best.least;
	}
}

void charges_prune(struct charges *charges, const struct snapshot *snapshot)
{
	scoped_map since = {};
	size_t kept = 0;

	/* First, since the snapshot's stalls may have the stacks of charges that now go. */
	renew_pins(charges);
	for (size_t i = 0; charges->nr && i < snapshot->nr_waits; i++) {
		const struct wait *wait = &snapshot->waits[i];

		if (!wait->ended && wait->subject.thread &&
		    lockmod_type_is(wait->subject.type, LOCKMOD_HAS_OWNER))
			map_entry(&since, &wait->subject.thread->tid, sizeof(uint32_t))->value =
				(void *)wait;
	}
	array_for_each(charge, charges->all, charges->nr) {
		const struct wait *open = map_get(&since, &charge->waiter, sizeof(charge->waiter));

		if (charge->end > sub_sat(snapshot->now, GRACE) || (open && charge->end > open->start))
			charges->all[kept++] = *charge;
	}
	charges->nr = kept;
}

void charges_free(struct charges *charges)
{
	free(charges->all);
	unpin_all(&charges->pins);
}
