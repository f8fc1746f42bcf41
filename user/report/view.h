/* SPDX-License-Identifier: GPL-2.0 */
/* The question that a contention report answers: its keys, and the fields of its rows. */
#ifndef LOCKMOD_VIEW_H
#define LOCKMOD_VIEW_H

#include "report/filter.h"

/* In a view of holders, caller, stack, thread, nspid, process and comm are the holder's. */
enum key {
	KEY_TYPE,
	KEY_CALLER,
	KEY_STACK,
	KEY_LOCK,
	KEY_THREAD,
	KEY_NSPID,
	KEY_PROCESS,
	KEY_COMM,
	KEY_CGROUP,
	KEY_CPU,
	KEY_BLOCKER,
	KEY_HOST,
	NR_KEYS
};

enum field {
	FIELD_CONTENDED,
	FIELD_WAIT_TOTAL,
	FIELD_WAIT_MAX,
	FIELD_WAIT_MIN,
	FIELD_AVG_WAIT,
	FIELD_P50,
	FIELD_P90,
	FIELD_P99,
	FIELD_SHARE,
	FIELD_SPIN,
	FIELD_ABORTED,
	NR_FIELDS
};

struct field_info {
	const char *name, *header;
	enum { UNIT_COUNT, UNIT_TIME, UNIT_SHARE } unit;
	bool waits_only;		/* blame does not have it */
	unsigned int percentile;
};

extern const char *const key_names[NR_KEYS];
extern const struct field_info fields[NR_FIELDS];

/* What tells a group from the others of its view. It is the same in every report. */
struct group_key {
	const void *bytes;
	size_t size;
};

/* One group of another view, with the same filter. */
struct focus {
	const struct view *view;
	struct group_key key;
};

struct view {
	enum key keys[NR_KEYS];		/* in the order of the columns */
	size_t nr_keys;
	enum field sort;
	bool holders;			/* blame instead of waits */
	bool with_waiters;		/* blame, and the same view of the waits beside it */
	bool overview;			/* and a struct overview beside it */
	bool distribution;		/* percentiles or histograms are shown */
	bool with_chains;		/* also the open waits that its own are stuck behind */
	bool replays_intervals;		/* of which most may have no snapshot */
	const uint64_t *until;		/* the last wall time, which follows the clock; or NULL */
	unsigned int max_stack;		/* 0 for what each origin promises */
	uint64_t threshold;		/* shorter open waits and stalls are left out */
	struct filter *filter;
	const struct focus *focus;	/* only the rows of that group; or NULL */
};

/* Both return -1 for an unknown name. */
int key_parse(const char *name);
int field_parse(const char *name);

bool view_has_key(const struct view *view, enum key key);

/* Adds what @key implies too. KEY_STACK takes the place of KEY_CALLER. */
void view_add_key(struct view *view, enum key key);

/* The DIM_* bits that the keys need. */
unsigned int view_dimensions(const struct view *view);

static inline unsigned int view_depth(const struct view *view, const struct origin *origin)
{
	return view->max_stack ?: origin->stack_depth;
}

/* Whether it grows with the time covered, and so compares only per second. */
bool field_is_rate(enum field field);

/* For FIELD_SHARE, the time of which it is a share. */
uint64_t field_value(enum field field, const struct stats *stats);

#endif
