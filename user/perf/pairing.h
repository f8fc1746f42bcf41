/* SPDX-License-Identifier: GPL-2.0 */
/* Follows a recording's threads and locks from one event to the next. */
#ifndef LOCKMOD_PERF_PAIRING_H
#define LOCKMOD_PERF_PAIRING_H

#include <sys/queue.h>

#include "perf/tally.h"

/* The threads of a recording, as they were named at the time. */

/* schedule() flushes a task's block requests, which can wait too. So can the locks of RT. */
#define MAX_NESTED 4

/* Innermost last. */
struct nest {
	struct open_wait *waits[MAX_NESTED];
	unsigned int nr;
};

struct thread {
	uint64_t key;
	struct task task;
	uint64_t version;	/* changes with task, and is never that of another */
	struct thread *leader;	/* maybe itself */
	struct nest sleeping;

	TAILQ_ENTRY(thread) in_exited;
	uint64_t exit_time;	/* 0 while it lives */
	unsigned int refs;
};

struct threads {
	TAILQ_HEAD(, thread) exited;
	void *tree;
	uint64_t version;
	bool in_namespace;	/* perf's ids are not the host's */
};

void threads_init(struct threads *threads);
void threads_uninit(struct threads *threads);

/* The thread in which an event happened. It lasts until threads_follow(). */
struct thread *threads_current(struct threads *threads, const struct event *event);

/* For a change of name, a fork or an exit. The thread must have no waits at the last two. */
void threads_follow(struct threads *threads, const struct event *event);

/*
 * The holders of spinning locks, from the order of the queue. While anyone is queued, the
 * lock goes from one traced waiter to the next. So the last to have got it holds it, if
 * two others who came before that are waiting still.
 */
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

/* Makes waits of begins and ends, by the rules of the module's probes. */
struct pairing {
	const struct recording *recording;
	struct tally *tally;
	struct threads threads;
	struct queues queues;
	struct cpu_state *cpus;
	size_t nr_cpus;

	TAILQ_HEAD(, open_wait) all;
	uint64_t given_up;	/* waits that were begun, and cannot be measured */
};

void pairing_init(struct pairing *pairing, const struct recording *recording, struct tally *tally);
void pairing_uninit(struct pairing *pairing);

/* Events come in order of time. */
void pairing_add(struct pairing *pairing, const struct event *event);

/* Lists the waits that are sure to be open. */
void pairing_list(struct pairing *pairing, uint64_t now);

void pairing_pin(const struct pairing *pairing, struct pins *pins);

/* Charges the time of the spinning waits that are still open. */
void pairing_finish(struct pairing *pairing, uint64_t now);

#endif
