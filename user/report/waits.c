// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "model/frames.h"
#include "model/names.h"
#include "report/sleeps.h"
#include "report/waits.h"

static bool is_reader(const struct subject *subject)
{
	static const char *const read_locks[] = { "_raw_read_lock*", "queued_read_lock_slowpath", NULL };
	const struct holder *holder = &subject->holder;
	const struct stack *site = stack_trim(holder->site, STACK_WAITER, 0)->stack;

	/* An rwsem names its writer, so only its readers are found by their release. */
	if (holder->evidence == LOCKMOD_EVIDENCE_RELEASE)
		return lockmod_type_is(subject->type, LOCKMOD_RWSEM);
	/* A spinlock that these take is the one inside the rwlock. */
	if (!site || subject->type == LOCKMOD_TYPE_SPINLOCK)
		return false;
	for (size_t i = 0; i < holder->site->nr - site->nr; i++)
		if (frame_is_among(read_locks, holder->site->frames[i]))
			return true;
	return false;
}

void holder_keep(struct subject *subject, unsigned int depth)
{
	struct holder *holder = &subject->holder;

	holder->reader = is_reader(subject);
	holder->stack = stack_trim(holder->stack, STACK_HOLDER, depth)->stack;
	holder->site = stack_trim(holder->site, STACK_WAITER, depth)->stack;
}

static struct kept_wait *keep(struct wait_list *list, const struct view *view,
			      const struct origin *origin, const struct wait *wait,
			      enum stack_role role)
{
	unsigned int depth = view_depth(view, origin);
	const struct trimmed_stack *trimmed = stack_trim(wait->subject.stack, role, depth);
	struct kept_wait *kept = array_push(list->waits, list->nr);

	*kept = (struct kept_wait){
		.wait = *wait,
		.origin = origin,
		.identity = trimmed->identity,
		.caller_identity = trimmed->caller_identity,
	};
	subject_copy(&list->arena, &kept->wait.subject, &wait->subject);
	kept->wait.subject.stack = trimmed->stack;
	holder_keep(&kept->wait.subject, depth);
	return kept;
}

void wait_list_add(struct wait_list *list, const struct view *view, const struct origin *origin,
		   const struct wait *wait)
{
	keep(list, view, origin, wait, STACK_WAITER);
}

void wait_list_add_blocked(struct wait_list *list, const struct view *view,
			   const struct origin *origin, const struct wait *wait)
{
	struct kept_wait *kept = keep(list, view, origin, wait, STACK_HOLDER);

	kept->blocked = true;
	kept->cause = sleep_cause(wait->subject.stack);
	kept->wait.subject.cpu = wait->sched.cpu;
	if (kept->wait.subject.holder.reason == LOCKMOD_REASON_NO_OWNER)
		kept->wait.subject.holder.reason = LOCKMOD_REASON_UNKNOWN;
}

const char *kept_type_name(const struct kept_wait *kept)
{
	return kept->blocked ? "blocked" : type_name(kept->wait.subject.type);
}

const char *kept_status(const struct kept_wait *kept, bool ended)
{
	if (!ended)
		return kept->wait.deadlocked ? "deadlocked" : "waiting";
	return kept->blocked ? "woken" : kept->wait.aborted ? "aborted" : "acquired";
}

static uint32_t tid_of(const struct wait *wait)
{
	return wait->subject.thread ? wait->subject.thread->tid : 0;
}

static int compare_waits(const void *left, const void *right)
{
	const struct wait *a = &((const struct kept_wait *)left)->wait;
	const struct wait *b = &((const struct kept_wait *)right)->wait;

	return compare_u64(span_length(b), span_length(a)) ?: compare_u64(tid_of(a), tid_of(b)) ?:
	       compare_u64(a->wall, b->wall);
}

void wait_list_sort(struct wait_list *list)
{
	array_sort(list->waits, list->nr, sizeof(*list->waits), compare_waits);
}

void wait_list_free(struct wait_list *list)
{
	free(list->waits);
	arena_free(&list->arena);
	*list = (struct wait_list){};
}

bool view_covers(const struct view *view, const struct origin *origin, const struct wait *wait)
{
	return span_length(wait) >= view->threshold &&
	       filter_judge(view->filter, origin, &wait->subject, LOCKMOD_DIM_ALL) == VERDICT_YES;
}

bool view_covers_blocked(const struct view *view, const struct origin *origin,
			 const struct wait *wait)
{
	unsigned int known = LOCKMOD_DIM_ALL & ~(wait->sched.has_details ? 0 : LOCKMOD_DIM_CPU);
	struct subject subject = wait->subject;

	subject.type = FILTER_BLOCKED;
	subject.cpu = wait->sched.cpu;
	return span_length(wait) >= view->threshold &&
	       filter_judge(view->filter, origin, &subject, known) == VERDICT_YES;
}

void stalls_add(struct wait_list *list, const struct view *view, const struct batch *batch)
{
	for (size_t i = 0; batch->snapshot && i < batch->snapshot->nr_stalls; i++)
		if (view_covers(view, batch->origin, &batch->snapshot->stalls[i]))
			wait_list_add(list, view, batch->origin, &batch->snapshot->stalls[i]);
}

void sleeps_add(struct wait_list *list, const struct view *view, const struct batch *batch)
{
	const struct snapshot *snapshot = batch->snapshot;

	for (size_t i = 0; snapshot && i < snapshot->nr_sleeps; i++)
		if (view_covers_blocked(view, batch->origin, &snapshot->sleeps[i]))
			wait_list_add_blocked(list, view, batch->origin, &snapshot->sleeps[i]);
}
