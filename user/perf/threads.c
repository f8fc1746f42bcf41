// SPDX-License-Identifier: GPL-2.0
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "perf/pairing.h"

/* A task goes on taking locks after its exit is reported. */
#define AFTERLIFE	NSEC_PER_SEC
#define OUTSIDER	(UINT64_C(1) << 32)
#define NO_ID		UINT32_MAX

static struct thread *find(struct threads *threads, uint64_t key)
{
	struct thread **node = tfind(&key, &threads->tree, compare_first);

	return node ? *node : NULL;
}

static void put(void *data)
{
	struct thread *thread = data;

	if (--thread->refs)
		return;
	if (thread->leader != thread)
		put(thread->leader);
	free(thread);
}

static void forget(struct threads *threads, struct thread *thread)
{
	if (thread->exit_time)
		TAILQ_REMOVE(&threads->exited, thread, in_exited);
	tdelete(thread, &threads->tree, compare_first);
	put(thread);
}

static struct thread *get(struct threads *threads, uint64_t key, uint32_t tgid)
{
	struct thread *thread = find(threads, key);
	uint32_t tid = key;

	if (thread)
		return thread;
	thread = xcalloc(1, sizeof(*thread));
	*thread = (struct thread){ key, { tid, tgid }, ++threads->version, thread, .refs = 1 };
	snprintf(thread->task.comm, COMM_SIZE, key ? ":%u" : "swapper", tid);
	if (tid != tgid) {
		thread->leader = get(threads, tgid, tgid);
		thread->leader = thread->leader->leader;
		thread->leader->refs++;
	}
	if (!tsearch(thread, &threads->tree, compare_first))
		abort();
	return thread;
}

/* perf has no id for a task that is outside its pid namespace, or has been reaped. */
struct thread *threads_current(struct threads *threads, const struct event *event)
{
	if (event->kind != EVENT_BEGIN && event->kind != EVENT_END)
		return get(threads, event->tid, event->tgid);
	if (event->tid != NO_ID && event->tid != event->pid)
		threads->in_namespace = true;
	if (event->tid != NO_ID && (event->tid || !event->pid))
		return get(threads, event->tid, event->tgid == NO_ID ? event->tid : event->tgid);
	return get(threads, (threads->in_namespace ? OUTSIDER : 0) | event->pid, event->pid);
}

static void follow_fork(struct threads *threads, const struct event *event)
{
	struct thread *thread = find(threads, event->parent);
	struct task parent = thread ? thread->task : (struct task){};

	forget(threads, threads_current(threads, event));
	thread = threads_current(threads, event);
	thread->task.start = event->time;
	if (parent.tid && parent.comm[0] != ':')
		memcpy(thread->task.comm, parent.comm, COMM_SIZE);
}

void threads_follow(struct threads *threads, const struct event *event)
{
	struct thread *thread = threads_current(threads, event);

	/* A thread that calls exec takes the id of its leader, which has exited. */
	if (thread->exit_time) {
		TAILQ_REMOVE(&threads->exited, thread, in_exited);
		thread->exit_time = 0;
	}
	if (event->kind == EVENT_FORK) {
		follow_fork(threads, event);
	} else if (event->kind == EVENT_EXIT) {
		thread->exit_time = event->time ?: 1;
		TAILQ_INSERT_TAIL(&threads->exited, thread, in_exited);
	} else {
		memcpy(thread->task.comm, event->comm, COMM_SIZE);
		thread->version = ++threads->version;
	}
	while ((thread = TAILQ_FIRST(&threads->exited)) && thread->exit_time + AFTERLIFE < event->time) {
		TAILQ_REMOVE(&threads->exited, thread, in_exited);
		thread->exit_time = 0;
		if (!thread->sleeping.nr)
			forget(threads, thread);
	}
}

void threads_init(struct threads *threads)
{
	*threads = (struct threads){};
	TAILQ_INIT(&threads->exited);
}

void threads_uninit(struct threads *threads)
{
	tdestroy(threads->tree, put);
}
