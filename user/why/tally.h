/* SPDX-License-Identifier: GPL-2.0 */
/* Sums of time by some key, and short names for sets of tasks. */
#ifndef LOCKMOD_TALLY_H
#define LOCKMOD_TALLY_H

#include "model/model.h"
#include "util/map.h"

struct score {
	uint64_t time;
	const void *item;		/* the one that was added with most */
	uint64_t item_time;
	bool taken;
};

/* A tally is a map of scores. A NULL @name is an empty one. */
void tally_add(struct map *tally, const void *key, size_t size, uint64_t time, const void *item);
void tally_add_name(struct map *tally, const char *name, uint64_t time, const void *item);

/* Returns the highest that it has not returned before, or all zeroes. */
struct score tally_take(struct map *tally);

/* Likewise, and frees the tally. */
struct score tally_finish(struct map *tally);

/* Begins as all zeroes. */
struct roster {
	struct member {
		const struct task *thread;
		const char *name;	/* of its process */
		uint64_t time;
	} *members;
	size_t nr;
};

/* Whoever has most of a roster's time. */
struct cast {
	const struct task *task;	/* NULL if the roster is empty */
	const char *who;		/* "server (pid 812, 4 threads)", "ip (40 processes)" */
	const char *all;		/* the same, and "and 3 other tasks" */
	size_t nr_processes, nr_tasks;	/* of who, and of all */
	bool own;			/* nearly all of it is lockmod's reader */
};

/* @leader may be NULL. */
void roster_add(struct roster *roster, const struct task *thread, const struct task *leader,
		uint64_t time);
void roster_add_wait(struct roster *roster, const struct wait *wait);

/* Frees the roster. @extra goes inside the parentheses. */
struct cast roster_finish(struct roster *roster, struct arena *arena, const char *extra);

#endif
