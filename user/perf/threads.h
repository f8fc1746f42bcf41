/* SPDX-License-Identifier: GPL-2.0 */
/* The threads of a recording, as they were named at the time. */
#ifndef LOCKMOD_PERF_THREADS_H
#define LOCKMOD_PERF_THREADS_H

#include <sys/queue.h>

#include "perf/event.h"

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

#endif
