// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "model/frames.h"
#include "report/waits.h"

void wait_list_add(struct wait_list *list, const struct view *view, const struct origin *origin,
		   const struct wait *wait)
{
	unsigned int depth = view_depth(view, origin);
	const struct trimmed_stack *trimmed = stack_trim(wait->subject.stack, STACK_WAITER, depth);
	struct kept_wait *kept = array_push(list->waits, list->nr);
	struct subject *subject = &kept->wait.subject;

	wait_copy(&list->arena, &kept->wait, wait);
	kept->origin = origin;
	kept->identity = trimmed->identity;
	kept->caller_identity = trimmed->caller_identity;
	subject->stack = trimmed->stack;
	subject->holder.stack = stack_trim(subject->holder.stack, STACK_HOLDER, depth)->stack;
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
	return span_length(wait) >= view->threshold && filter_passes(view->filter, origin, wait);
}

void stalls_add(struct wait_list *list, const struct view *view, const struct batch *batch)
{
	for (size_t i = 0; batch->snapshot && i < batch->snapshot->nr_stalls; i++)
		if (view_covers(view, batch->origin, &batch->snapshot->stalls[i]))
			wait_list_add(list, view, batch->origin, &batch->snapshot->stalls[i]);
}
