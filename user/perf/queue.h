/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The holders of spinning locks, from the order of the queue. While anyone is queued, the
 * lock goes from one traced waiter to the next. So the last to have got it holds it, if
 * two others who came before that are waiting still.
 */
#ifndef LOCKMOD_PERF_QUEUE_H
#define LOCKMOD_PERF_QUEUE_H

#include "perf/tally.h"

struct queues {
	struct tally *tally;
	const struct gaps *gaps;
	uint64_t complete;	/* events after this may be missing */
	bool sees_all;		/* every task on every CPU was recorded */
	void *tree;		/* of the locks that have waiters */
};

/* @outer is the wait that @wait is nested in, or NULL. */
void queue_join(struct queues *queues, struct open_wait *wait, const struct open_wait *outer);

enum departure {
	LEFT_WITHOUT_LOCK,
	LEFT_WITH_LOCK,
	LEFT_WITH_LOCK_IN_INTERRUPT,
};

/* The rest also take a wait that is in no queue. */
void queue_leave(struct queues *queues, struct open_wait *wait, uint64_t now, enum departure how);

/* For a wait that may have ended unseen, with the lock. */
void queue_forget(struct queues *queues, struct open_wait *wait);

/* Charges a wait that goes on. */
void queue_charge(struct queues *queues, struct open_wait *wait, uint64_t now);

/* Never NULL. With @now 0, it is the last hold even if that is in doubt. */
const struct hold *queue_hold(const struct queues *queues, const struct open_wait *wait, uint64_t now);

#endif
