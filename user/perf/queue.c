// SPDX-License-Identifier: GPL-2.0
#include <search.h>
#include <stdlib.h>

#include "perf/pairing.h"

/* With more waiters than this, some stand for all, so that a large machine costs no more. */
#define MAX_CHARGES	8
#define RWLOCK_SIZE	8

struct lock_queue {
	uint64_t lock;

	TAILQ_HEAD(, open_wait) waiters;
	size_t nr;
	struct hold hold;
};

static const struct hold nobody;

const struct hold *queue_hold(const struct queues *queues, const struct open_wait *wait, uint64_t now)
{
	if (!wait->queue || !queues->sees_all || now > queues->complete ||
	    gaps_overlap(queues->gaps, sub_sat(wait->queue->hold.start, 1), now))
		return &nobody;
	return &wait->queue->hold;
}

/* Holders that have no name are counted once in a row. */
static bool is_new_holder(const struct open_wait *wait, const struct hold *hold)
{
	return hold->reason == LOCKMOD_REASON_TASK || hold->reason != wait->charged_to ||
	       wait->charged == wait->start;
}

/* Returns the time since the waiter was last charged. */
static uint64_t settle(struct open_wait *wait, const struct hold *hold, uint64_t now)
{
	uint64_t time = sub_sat(now, wait->charged);

	wait->charged += time;
	wait->charged_to = hold->reason;
	if (hold->reason != LOCKMOD_REASON_NO_OWNER && time > wait->main_time) {
		wait->main_hold = *hold;
		wait->main_time = time;
	}
	return time;
}

static void charge(struct queues *queues, struct open_wait *wait, const struct hold *hold,
		   uint64_t now)
{
	bool first = is_new_holder(wait, hold);
	uint64_t time = settle(wait, hold, now);
	struct stats stats = { .count = first, .time = time, .min = time, .max = time };

	stats.hold_max = hold->start ? sub_sat(now, hold->start) : 0;
	if (time)
		tally_blame(queues->tally, wait, hold, &stats);
}

/* The holder's total is exact, and only its division among the waiters is a sample. */
static void charge_some(struct queues *queues, struct lock_queue *queue, const struct hold *hold,
			uint64_t now)
{
	uint64_t length = hold->start ? sub_sat(now, hold->start) : 0, total = 0, longest = 0;
	size_t at = (now * 0x9e3779b97f4a7c15 >> 32) % queue->nr, left = MAX_CHARGES, nr = 0;
	struct open_wait *wait;

	TAILQ_FOREACH(wait, &queue->waiters, in_queue) {
		bool first = is_new_holder(wait, hold);
		uint64_t time = settle(wait, hold, now);

		nr += first && time;
		total = add_sat(total, time);
		longest = max_u64(longest, time);
	}
	TAILQ_FOREACH(wait, &queue->waiters, in_queue) {
		struct stats stats;

		at += MAX_CHARGES;
		if (at < queue->nr || !total)
			continue;
		at -= queue->nr;
		stats = (struct stats){ .count = nr / left, .time = total / left, .max = longest,
					.samples = 1, .hold_time = length, .hold_max = length };
		stats.min = min_u64(stats.time, longest);
		tally_blame(queues->tally, wait, hold, &stats);
		nr -= stats.count;
		total -= stats.time;
		left--;
	}
}

static void end_hold(struct queues *queues, struct lock_queue *queue, uint64_t now)
{
	struct open_wait *wait = TAILQ_FIRST(&queue->waiters);
	const struct hold *hold = queue_hold(queues, wait, now);

	if (queue->nr > MAX_CHARGES)
		charge_some(queues, queue, hold, now);
	else
		TAILQ_FOREACH(wait, &queue->waiters, in_queue)
			charge(queues, wait, hold, now);
	queue->hold = nobody;
}

void queue_join(struct queues *queues, struct open_wait *wait, const struct open_wait *outer)
{
	struct lock_queue *queue, **node;
	uint64_t lock = wait->lock;

	/* The spinlock inside an rwlock only keeps its waiters in line: they wait for the rwlock. */
	if (outer && outer->type != LOCKMOD_TYPE_SPINLOCK && lock - outer->lock < RWLOCK_SIZE)
		lock = outer->lock;
	node = tfind(&lock, &queues->tree, compare_first);
	queue = node ? *node : xcalloc(1, sizeof(*queue));
	if (!node) {
		queue->lock = lock;
		TAILQ_INIT(&queue->waiters);
		if (!tsearch(queue, &queues->tree, compare_first))
			abort();
	}
	/* A holder that asks again has let go. */
	if (queue->hold.start && queue->hold.party.cpu == wait->party.cpu)
		end_hold(queues, queue, wait->start);
	TAILQ_INSERT_TAIL(&queue->waiters, wait, in_queue);
	queue->nr++;
	wait->queue = queue;
	wait->charged = wait->start;
}

/* Returns false if that was the last waiter, and the queue is gone. */
static bool remove_waiter(struct queues *queues, struct open_wait *wait)
{
	struct lock_queue *queue = wait->queue;

	TAILQ_REMOVE(&queue->waiters, wait, in_queue);
	wait->queue = NULL;
	if (--queue->nr)
		return true;
	tdelete(queue, &queues->tree, compare_first);
	free(queue);
	return false;
}

void queue_forget(struct queues *queues, struct open_wait *wait)
{
	if (!wait->queue)
		return;
	wait->queue->hold = nobody;
	remove_waiter(queues, wait);
}

void queue_charge(struct queues *queues, struct open_wait *wait, uint64_t now)
{
	if (wait->queue)
		charge(queues, wait, queue_hold(queues, wait, now), now);
}

/*
 * A waiter is traced before it joins the queue. If it is interrupted in between, the queue is
 * empty and an untraced task can take the lock. So a name needs waiters on two CPUs.
 */
static bool has_two_witnesses(const struct lock_queue *queue)
{
	const struct open_wait *wait;

	TAILQ_FOREACH(wait, &queue->waiters, in_queue)
		if (wait->party.cpu != TAILQ_FIRST(&queue->waiters)->party.cpu)
			return true;
	return false;
}

void queue_leave(struct queues *queues, struct open_wait *wait, uint64_t now, enum departure how)
{
	struct lock_queue *queue = wait->queue;

	if (!queue)
		return;
	if (wait->lock != queue->lock) {
		queue_charge(queues, wait, now);
		remove_waiter(queues, wait);
		return;
	}
	end_hold(queues, queue, now);
	if (!remove_waiter(queues, wait) || how == LEFT_WITHOUT_LOCK)
		return;
	if (wait->type == LOCKMOD_TYPE_RWLOCK_READ)
		queue->hold = (struct hold){ LOCKMOD_REASON_READERS, { .cpu = MAX_CPUS }, now };
	else if (has_two_witnesses(queue))
		queue->hold = (struct hold){ how == LEFT_WITH_LOCK ? LOCKMOD_REASON_TASK :
					     LOCKMOD_REASON_INTERRUPT, wait->party, now };
}
