/* SPDX-License-Identifier: GPL-2.0 */
/* Sums rows by the keys of a view. */
#ifndef LOCKMOD_GROUPS_H
#define LOCKMOD_GROUPS_H

#include "model/frames.h"
#include "report/view.h"

#define NR_SITES 8

/*
 * Exact for up to NR_SITES sites. Beyond that a new one takes over from the least, with its
 * time, so the error is at most that fraction of the time.
 */
struct call_sites {
	struct call_site {
		const struct symbol *identity, *frame;
		uint64_t time;
	} all[NR_SITES];
	unsigned int top;
};

/* What a group has of its waiter, or of its holder. */
struct party {
	const struct stack *stack;	/* trimmed */
	const struct symbol *caller;	/* of a holder, its critical section */
	const struct symbol *leaf;
	struct task *thread;
	struct task *leader;		/* of the process */
	const char *cgroup, *parent;
	const char *workloads[KEY_WORKLOAD - KEY_POD + 1]; /* by key; empty if it is in none */
	struct call_sites *callers, *leaves;
};

/* Only the parts that the keys name are set, and each is NULL if it is not known. */
struct group {
	struct stats stats;
	struct group_key key;
	bool other;			/* only its type, and maybe its host, are known */
	const struct origin *origin;	/* the first that it was seen in */
	enum lockmod_type type;
	struct lock *lock;
	const struct symbol *top_caller; /* the one that waited longest for the lock */
	uint32_t cpu;
	const char *cause, *device;	/* of a sleep; interned */
	const struct symbol *cause_function; /* that slept, if the cause is not known */
	enum lockmod_reason reason;
	enum lockmod_run_state state;
	enum lockmod_evidence evidence;
	struct party waiter, holder;
	const struct party *party;	/* the one that the measure is about */

	/* Private. */
	uint64_t rank, max_error;
	size_t serial;
};

#define group_party(group, role) ((role) == ROLE_HOLDER ? &(group)->holder : &(group)->waiter)

/* Begins as all zeroes. */
struct groups {
	struct group **all;		/* in order after groups_sort() */
	size_t nr;
	uint64_t max_error;		/* the most time that groups_fold() took from any one key */

	/* Private. */
	struct map by_key;
	struct pins pins;
	const struct origin *origin;
	const char *boot, *host;	/* of origin */
};

/* Returns the group. With @other, that is the (other) group of the subject's type. */
struct group *groups_add(struct groups *groups, const struct view *view, const struct origin *origin,
			 const struct subject *subject, const struct stats *stats, bool other);

/* Returns the group that groups_add() would add to, or NULL if it would make a new one. */
struct group *groups_find(const struct groups *groups, const struct view *view,
			  const struct origin *origin, const struct subject *subject);

/* If there are more than view->max_groups, sums the lighter half into (other). All groups move. */
void groups_fold(struct groups *groups, const struct view *view);

/* Whether groups_add() would add to the group of @focus. It leaves the groups as they are. */
bool groups_in_focus(struct groups *groups, const struct focus *focus, const struct origin *origin,
		     const struct subject *subject, bool other);

bool group_key_equal(const struct group_key *a, const struct group_key *b);

/* Largest first. More may be added afterwards. */
void groups_sort(struct groups *groups, enum field_id field);

void groups_free(struct groups *groups);

#endif
