/* SPDX-License-Identifier: GPL-2.0 */
/* Open waits, grouped by lock, and the locks arranged by who is stuck behind whom. */
#ifndef LOCKMOD_CHAINS_H
#define LOCKMOD_CHAINS_H

#include "report/open.h"

/* Waits for one lock, or blocked tasks, that have the same type and stack. Longest first. */
struct crowd {
	const struct kept_wait **waits;
	size_t nr;
};

/* Equal for the waits of one queue. */
struct queue_key {
	const char *boot;
	struct lock_key lock;
	const struct symbol *caller;
};

static inline struct queue_key queue_key_of(const struct kept_wait *kept)
{
	const struct subject *subject = &kept->wait.subject;

	return (struct queue_key){
		origin_boot(kept->origin), lock_key(subject), subject->lock ? NULL : kept->caller_identity,
	};
}

struct queue {
	const struct origin *origin;
	const struct lock *lock;	/* NULL if it is not known; then one caller is one queue */
	const struct kept_wait *oldest;
	const struct wait *best;	/* the wait whose holder counts as the lock's */
	struct suspect *suspects;	/* if that names nobody; best first */
	size_t nr_suspects;
	/* Whom to name: the suspect that the chain goes on through, the first, or as in best. */
	struct suspect lead;
	const struct kept_wait *blocked; /* that task's sleep, if it is blocked */
	size_t nr_waits;
	bool partial;			/* there may be more */
	uint64_t time;			/* of all its waits so far */
	struct crowd *crowds;
	size_t nr_crowds;

	const struct queue *behind;	/* the one that its holder waits in; NULL for a root */
	size_t depth, index;		/* in its chain */
	struct queue *first_child, *sibling, *closes; /* private */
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
	bool likely;			/* some link in it rests on a likely holder */
	bool alarm;			/* a deadlock, or a lost wake-up at its root */
};

/* Deadlocks and lost wake-ups first, then the longest waits. */
struct chains {
	struct chain *chains;
	size_t nr;
	struct queue **queues;		/* of all chains, in the same order */
	size_t nr_queues;
	struct crowd *blocked;		/* the other blocked tasks; the longest first */
	size_t nr_blocked, nr_blocked_tasks;
	const struct open_waits *open;
	struct arena arena;
};

static inline bool is_likely(const struct holder *holder)
{
	return holder->evidence == LOCKMOD_EVIDENCE_LIKELY;
}

static inline bool is_lead(const struct queue *queue, const struct suspect *suspect)
{
	return suspect->subject.holder.task == queue->lead.subject.holder.task;
}

/* The result points into @open. */
void chains_build(struct chains *chains, const struct open_waits *open);
void chains_free(struct chains *chains);

#endif
