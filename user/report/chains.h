/* SPDX-License-Identifier: GPL-2.0 */
/* Open waits, grouped by lock, and the locks arranged by who is stuck behind whom. */
#ifndef LOCKMOD_CHAINS_H
#define LOCKMOD_CHAINS_H

#include "report/open.h"

/* The waits for one lock that have the same type and stack, longest first. */
struct crowd {
	const struct kept_wait **waits;
	size_t nr;
};

struct queue {
	const struct origin *origin;
	const struct lock *lock;	/* NULL if it is not known; then one caller is one queue */
	const struct kept_wait *oldest;
	const struct wait *best;	/* the wait whose holder counts as the lock's */
	size_t nr_waits;
	bool partial;			/* there may be more */
	uint64_t time;			/* of all its waits so far */
	struct crowd *crowds;
	size_t nr_crowds;

	const struct queue *behind;	/* the one that its holder waits in; NULL for a root */
	size_t depth, index;		/* in its chain */
};

/* A root, and all that waits behind it. Each queue comes after the one that it is behind. */
struct chain {
	struct queue **queues;
	size_t nr_queues;
	const struct kept_wait **waits;	/* of all its queues */
	size_t nr_waits, nr_tasks;
	const struct kept_wait *oldest;
	/* If the root's holder waits in this chain too, that queue. */
	const struct queue *closes;
	bool deadlock;			/* and the cycle is confirmed */
	bool alarm;			/* a deadlock, or a lost wake-up at its root */
};

/* Deadlocks and lost wake-ups first, then the longest waits. */
struct chains {
	struct chain *chains;
	size_t nr;
	struct queue **queues;		/* of all chains, in the same order */
	size_t nr_queues;
	const struct open_waits *open;
	struct arena arena;
};

/* The result points into @open. */
void chains_build(struct chains *chains, const struct open_waits *open);
void chains_free(struct chains *chains);

#endif
