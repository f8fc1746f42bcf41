// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "model/frames.h"
#include "model/graph.h"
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

static struct machine_waits *find_machine(const struct open_waits *open,
					  const struct origin *origin)
{
	const char *boot = origin_boot(origin);

	for (size_t i = 0; i < open->nr_machines; i++)
		if (open->machines[i].boot == boot)
			return &open->machines[i];
	return NULL;
}

bool open_waits_has(const struct open_waits *open, const struct origin *origin)
{
	return find_machine(open, origin);
}

void open_waits_update(struct open_waits *open, const struct view *view,
		       const struct batch *batch, bool chains)
{
	const struct snapshot *snapshot = batch->snapshot;
	struct machine_waits *machine = find_machine(open, batch->origin);
	size_t *next = graph_of_waits(snapshot->waits, snapshot->nr_waits);
	bool *kept = xcalloc(snapshot->nr_waits, sizeof(*kept));

	if (!machine) {
		machine = array_push(open->machines, open->nr_machines);
		*machine = (struct machine_waits){ .boot = origin_boot(batch->origin) };
	}
	machine->origin = batch->origin;
	machine->wall = snapshot->wall;
	wait_list_free(&machine->list);
	for (size_t i = 0; i < snapshot->nr_waits; i++) {
		if (!view_covers(view, batch->origin, &snapshot->waits[i]))
			continue;
		for (size_t at = i; at != NO_NODE && !kept[at]; at = chains ? next[at] : NO_NODE) {
			kept[at] = true;
			wait_list_add(&machine->list, view, batch->origin, &snapshot->waits[at]);
		}
	}
	wait_list_sort(&machine->list);
	free(kept);
	free(next);
}

size_t open_waits_count(const struct open_waits *open)
{
	size_t nr = 0;

	for (size_t i = 0; i < open->nr_machines; i++)
		nr += open->machines[i].list.nr;
	return nr;
}

void open_waits_free(struct open_waits *open)
{
	for (size_t i = 0; i < open->nr_machines; i++)
		wait_list_free(&open->machines[i].list);
	free(open->machines);
	*open = (struct open_waits){};
}
