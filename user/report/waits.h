/* SPDX-License-Identifier: GPL-2.0 */
/* Single waits, kept from snapshots and with their stacks trimmed. */
#ifndef LOCKMOD_WAITS_H
#define LOCKMOD_WAITS_H

#include "report/view.h"

struct kept_wait {
	struct wait wait;
	const struct origin *origin;
	/* As in struct trimmed_stack, for the waiter. */
	const struct stack *identity;
	const struct symbol *caller_identity;
};

/* Begins as all zeroes. */
struct wait_list {
	struct kept_wait *waits;
	size_t nr;
	struct arena arena;
};

void wait_list_add(struct wait_list *list, const struct view *view, const struct origin *origin,
		   const struct wait *wait);

/* Longest first. */
void wait_list_sort(struct wait_list *list);

/* Leaves it empty. */
void wait_list_free(struct wait_list *list);

/* Whether it is long enough, and passes the filter. */
bool view_covers(const struct view *view, const struct origin *origin, const struct wait *wait);

/* Adds the stalls of @batch that the view covers. */
void stalls_add(struct wait_list *list, const struct view *view, const struct batch *batch);

#endif
