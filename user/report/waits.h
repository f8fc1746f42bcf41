/* SPDX-License-Identifier: GPL-2.0 */
/* Single waits, kept from snapshots and with their stacks trimmed. */
#ifndef LOCKMOD_WAITS_H
#define LOCKMOD_WAITS_H

#include "model/resource.h"
#include "report/view.h"

/* Nobody is named for less than this part of a time. */
#define TRIFLING_SHARE 0.1

struct kept_wait {
	struct wait wait;
	const struct origin *origin;
	/* As in struct trimmed_stack, for the waiter. */
	const struct stack *identity;
	const struct symbol *caller_identity;
	const struct resource_kind *kind;
	bool selected;			/* the view covers it; else others are stuck behind it */
};

/* Begins as all zeroes. */
struct wait_list {
	struct kept_wait *waits;
	size_t nr;
	size_t nr_dropped;		/* by wait_list_truncate() */
	struct arena arena;
	struct pins pins;
};

#define for_each_kept(each, list) array_for_each(each, (list)->waits, (list)->nr)

void wait_list_add(struct wait_list *list, const struct view *view, const struct origin *origin,
		   const struct wait *wait);

static inline bool is_awake(const struct sched_state *sched)
{
	return sched->state == LOCKMOD_RUN_RUNNING || sched->state == LOCKMOD_RUN_RUNNABLE ||
	       sched->state == LOCKMOD_RUN_THROTTLED;
}

/* Trims the stacks of the holder in a copy of a subject. */
void holder_keep(struct subject *subject, unsigned int depth);

/* As type_name(), or "blocked". */
const char *kept_type_name(const struct kept_wait *kept);

/* For programs: "acquired", "aborted" or "woken" if it has ended, else "waiting" or "deadlocked". */
const char *kept_status(const struct kept_wait *kept);

/* Longest first. */
void wait_list_sort(struct wait_list *list);

/* Keeps only the @nr longest, in order. */
void wait_list_truncate(struct wait_list *list, size_t nr);

/* Leaves it empty. */
void wait_list_free(struct wait_list *list);

/* Whether it is long enough, and passes the filter. */
bool view_covers(const struct view *view, const struct origin *origin, const struct wait *wait);

#endif
