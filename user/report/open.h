/* SPDX-License-Identifier: GPL-2.0 */
/* The waits that are open at the end of what a view covers. */
#ifndef LOCKMOD_OPEN_H
#define LOCKMOD_OPEN_H

#include "report/waits.h"

/* What a list of open waits lacks. */
struct omissions {
	uint64_t left_out;		/* as in a snapshot */
	bool maybe_left_out;
	bool inferred;			/* there is no snapshot from that time */
	size_t filtered;		/* waits that the view does not cover */
	size_t filtered_blocked;	/* and blocked tasks */
	bool blocked_unknown;		/* the view covers those, and nobody looked for them */
};

/* The open waits of one machine. */
struct machine_waits {
	const char *boot;		/* see origin_boot() */
	const struct origin *origin;
	uint64_t wall;
	struct wait_list list;		/* longest first */
	struct suspect *suspects;	/* of all its locks */
	size_t nr_suspects;
	struct wait_list blocked;	/* longest first; blocked holders even if not selected */
	struct omissions omissions;
	bool final;			/* a snapshot from after the view's end has been seen */
};

/* The last that is known of each machine. Begins as all zeroes. */
struct open_waits {
	struct machine_waits *machines;
	size_t nr_machines;
};

/*
 * Keeps the waits that the view covers and, with @chains, those that they are stuck behind.
 * Returns whether @batch replaced those of its machine.
 */
bool open_waits_update(struct open_waits *open, const struct view *view,
		       const struct batch *batch, bool chains);

/* Whether the last boot that it has of @origin's host is another one. */
bool open_waits_rebooted(const struct open_waits *open, const struct origin *origin);
size_t open_waits_count(const struct open_waits *open);

/* Of all machines together. */
struct omissions open_waits_omissions(const struct open_waits *open);

/* Whether more waits may have been open than it has and filtered. */
static inline bool is_partial(struct omissions omissions)
{
	return omissions.left_out || omissions.maybe_left_out || omissions.inferred;
}

void open_waits_free(struct open_waits *open);

#endif
