/* SPDX-License-Identifier: GPL-2.0 */
/* The columns that name a group, for the formats that print tables. */
#ifndef LOCKMOD_CELLS_H
#define LOCKMOD_CELLS_H

#include "report/report.h"

#define MAX_CELLS (3 * NR_KEYS)

struct cell {
	const char *header;
	const char *text;		/* raw bytes */
	const char *remark;		/* to follow it for a person to read; may be empty */
	int width;			/* for aligning it to the right; 0 for a name */
};

struct cells {
	struct cell cell[MAX_CELLS];
	size_t nr;
};

/*
 * The columns depend only on the view, and a NULL @group gives their headers. With
 * @plain there are no remarks, and a lock's type has a column of its own.
 */
void cells_of(struct cells *cells, struct arena *arena, const struct view *view,
	      const struct group *group, bool plain);

/* The columns of one of the view's keys, as a single name. */
const char *key_label(struct arena *arena, const struct view *view, enum key key,
		      const struct group *group);

/* own_mark() for the group's lock. One without a symbol is known by its caller. */
const char *group_lock_mark(const struct group *group);

/* A time is padded to the width of its column. */
const char *field_text(struct arena *arena, const struct report *report, enum field field,
		       const struct stats *stats);

/* "fs/pipe.c:262" for the line in the frame's own function, or "". */
const char *source_label(struct arena *arena, const struct symbol *frame);

/* The figures of perf's debug footer. */
struct failures {
	uint64_t total, bad, task, stack;
};

struct failures report_failures(const struct report *report);

#endif
