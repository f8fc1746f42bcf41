// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "graph/edge.h"
#include "model/frames.h"
#include "model/label.h"
#include "model/stats.h"

/* A task that is younger at the end of its window may have exited long before that. */
#define YOUNG (3 * NSEC_PER_SEC)

uint64_t hash_name(const char *name)
{
	return name ? hash_bytes(name, strlen(name)) | 1 : 0;
}

static uint64_t hash_task(const struct task *task, const struct process *process)
{
	return hash_words(hash_name(process ? process->leader.comm : task->comm),
			  process ? process->cgroup_id : 0);
}

static void edge_identify(struct edge *edge)
{
	const struct subject *subject = &edge->subject;
	const struct holder *holder = &subject->holder;
	const struct lock *lock = subject->lock;
	const char *caller = subject->stack ? subject->stack->frames[0]->name : NULL;
	struct lock_key key = lock_key(subject);

	edge->waiter = subject->thread ? hash_task(subject->thread, subject->process) : hash_words(0);
	edge->blocker = holder->task ? hash_task(holder->task, holder->process) :
				       hash_words(holder->reason);
	if (edge_is_lock(edge)) {
		const char *name = !lock ? NULL : lock->class ?: lock->symbol ? lock->symbol->name : caller;

		edge->resource = hash_words(edge->origin->instance, key.family, key.id);
		edge->pool = name ? hash_words(key.family, hash_name(name)) : edge->resource;
	} else if (edge_is_sleep(edge) && edge->kind->words) {
		edge->resource = hash_name(edge->kind->words);
		edge->pool = edge->kind->flags & RESOURCE_STORAGE ? RESOURCE_STORAGE : edge->resource;
	} else {
		edge->resource = hash_words((uintptr_t)edge->kind, hash_name(caller));
		edge->pool = edge->resource;
	}
	/* Sleeps of one kind that different tasks end are for different things. */
	if (edge_is_sleep(edge) && holder->task)
		edge->resource = hash_words(edge->resource, edge->blocker);
}

static void forget_holder(struct edge *edge)
{
	edge->subject.holder = (struct holder){ LOCKMOD_REASON_UNKNOWN };
}

/* The stacks must not be trimmed yet. */
static void finish(struct edge *edge, enum stack_role role)
{
	struct holder *holder = &edge->subject.holder;

	if (holder->task && holder->sched.state == LOCKMOD_RUN_LOCK)
		edge->holder_waits_for = &resource_lock;
	else if (holder->task && holder->sched.state && !is_awake(&holder->sched))
		edge->holder_waits_for = resource_of_sleep(holder->stack);
	edge->subject.stack = stack_trim(edge->subject.stack, role, 1)->stack;
	holder_keep(&edge->subject, 1);
	edge_identify(edge);
}

enum edge_measure edge_measure_of(const struct row *row)
{
	if (row->kind == LOCKMOD_ROW_THREAD)
		return EDGE_FOLDED;
	return lockmod_rows[row->kind].measure == LOCKMOD_MEASURE_BLAME ? EDGE_BLAME : EDGE_TOTAL;
}

void edge_from_row(struct edge *edge, const struct window *window, const struct row *row)
{
	enum lockmod_measure measure = lockmod_rows[row->kind].measure;
	const struct stats *stats = &row->stats;
	struct subject *subject = &edge->subject;

	*subject = row->subject;
	edge->kind = measure == LOCKMOD_MEASURE_SPINNING ? &resource_spinning : &resource_lock;
	edge->measure = edge_measure_of(row);
	edge->start = window->start;
	edge->end = window->end;
	edge->wall = window->wall;
	edge->time = stats->time;
	edge->count = stats->count;
	edge->max = measure == LOCKMOD_MEASURE_SPINNING ? 0 : stats->max;
	edge->hold_time = stats->hold_time;
	edge->hold_samples = stats_hold_samples(stats);
	edge->hold_max = stats->hold_max;
	/* A wait is booked when it ends, and may have begun in an earlier window. */
	edge->start = min_u64(edge->start, sub_sat(edge->end, min_u64(edge->time, edge->max)));
	/* The holder of a row of waits is only the first blocker. */
	if (measure != LOCKMOD_MEASURE_BLAME)
		forget_holder(edge);
	if (measure == LOCKMOD_MEASURE_SPINNING && subject->process)
		subject->thread = &subject->process->leader;
	if (measure == LOCKMOD_MEASURE_WAITS && subject->thread && subject->thread->start > edge->start &&
	    sub_sat(edge->end, subject->thread->start) < YOUNG) {
		edge->young_time = edge->time;
		edge->young_age = max_u64(sub_sat(edge->end, subject->thread->start), edge->time);
	}
	finish(edge, measure == LOCKMOD_MEASURE_SPINNING ? STACK_SPINNER : STACK_WAITER);
}

/* A task that started after the sleep did can only have come to the rescue. */
static bool waker_is_to_blame(const struct wait *sleep, const struct resource_kind *kind)
{
	const struct holder *waker = &sleep->subject.holder;

	if (!waker->task || !sleep->subject.thread || (kind->flags & RESOURCE_EVENT))
		return false;
	if (waker->task->tgid == sleep->subject.thread->tgid || waker->task->start > sleep->start)
		return false;
	if (task_is_worker(waker->task) && !(kind->flags & RESOURCE_WORK))
		return false;
	return !stack_passes_on_event(waker->stack);
}

static void take_wait(struct edge *edge, const struct wait *wait)
{
	edge->subject = wait->subject;
	edge->exact_span = !wait->from_samples;
	edge->start = wait->start;
	edge->end = wait->end;
	edge->wall = wait->wall;
	edge->time = span_length(wait);
	edge->max = edge->time;
	edge->count = 1;
}

void edge_from_wait(struct edge *edge, const struct wait *wait)
{
	take_wait(edge, wait);
	edge->kind = is_sleep(wait) ? resource_of_sleep(wait->subject.stack) : &resource_lock;
	edge->measure = is_sleep(wait) ? EDGE_TOTAL : EDGE_STALL;
	if (is_sleep(wait) ? !waker_is_to_blame(wait, edge->kind) :
			     wait->subject.holder.task && wait->holder_time <= edge->time / 2)
		forget_holder(edge);
	/* Any other stack is only where the holder was last seen. */
	if (!is_sleep(wait) && wait->holder_stack_time < edge->time / 2)
		edge->subject.holder.stack = NULL;
	finish(edge, is_sleep(wait) ? STACK_HOLDER : STACK_WAITER);
}

void edge_from_open(struct edge *edge, const struct kept_wait *kept, const struct queue *queue)
{
	take_wait(edge, &kept->wait);
	edge->origin = kept->origin;
	edge->boot = origin_boot(kept->origin);
	edge->kind = kept->kind;
	edge->selected = kept->selected;
	edge->open = kept;
	edge->queue = queue;
	if (queue) {
		edge->subject.lock = queue->lock;
		edge->subject.holder = queue->lead.subject.holder;
	} else {
		forget_holder(edge);
	}
	edge_identify(edge);
}
