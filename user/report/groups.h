/* SPDX-License-Identifier: GPL-2.0 */
/* Sums rows by the keys of a view. */
#ifndef LOCKMOD_GROUPS_H
#define LOCKMOD_GROUPS_H

#include "model/frames.h"
#include "report/view.h"

#define NR_CANDIDATES 8

/*
 * The place with the most time, found in fixed memory. That is exact for up to NR_CANDIDATES
 * places; beyond, the error is at most that fraction of the time.
 */
struct favourite {
	struct candidate {
		const struct trimmed_stack *place;
		uint64_t time;
	} candidates[NR_CANDIDATES];
	unsigned int best;
};

/* Only the parts that the keys name are set, and each is NULL if it is not known. */
struct group {
	struct stats stats;
	struct group_key key;
	bool other;			/* only its type, and maybe its host, are known */
	const struct origin *origin;	/* the first that it was seen in */
	enum lockmod_type type;
	const struct stack *stack;	/* trimmed; for KEY_CALLER only its first frame counts */
	struct lock *lock;
	const struct symbol *top_caller; /* the one that waited longest for the lock */
	struct task *thread;
	struct task *leader;		/* of the process */
	struct process *process;	/* for its cgroup */
	uint32_t cpu;
	enum lockmod_reason reason;
	struct task *holder;

	/* Private. */
	struct favourite *taker, *place;
	uint64_t rank;
	size_t serial;
};

/* Begins as all zeroes. */
struct groups {
	struct group **all;		/* in order after groups_sort() */
	size_t nr;

	/* Private. */
	struct map by_key;
	const struct origin *origin;
	const char *boot, *host;	/* of origin */
};

/* With @other, the stats go to the (other) group of the subject's type. */
void groups_add(struct groups *groups, const struct view *view, const struct origin *origin,
		const struct subject *subject, const struct stats *stats, bool other);

/* Whether groups_add() would add to the group of @focus. It leaves the groups as they are. */
bool groups_in_focus(struct groups *groups, const struct focus *focus, const struct origin *origin,
		     const struct subject *subject, bool other);

bool group_key_equal(const struct group_key *a, const struct group_key *b);

/* Largest first. More may be added afterwards. */
void groups_sort(struct groups *groups, enum field field);

void groups_free(struct groups *groups);

#endif
