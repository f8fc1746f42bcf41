/* SPDX-License-Identifier: GPL-2.0 */
/* The reports that a verdict rests on, with each lock's rows laid out in time. */
#ifndef LOCKMOD_INQUIRY_H
#define LOCKMOD_INQUIRY_H

#include "report/report.h"

enum inquiry_part {
	INQUIRY_LOCKS,
	INQUIRY_VICTIMS,
	INQUIRY_HOLDERS,
	NR_TRACKED_PARTS,
	INQUIRY_SPINNING = NR_TRACKED_PARTS,
	NR_INQUIRY_PARTS
};

/* What one window added to one group. */
struct entry {
	const struct group *group;
	size_t window;
	uint64_t time, count, max, hold_time, hold_samples, hold_max;
};

/* The entries of one lock, or of several that are alike. */
struct track {
	const struct group *group;	/* the one that names it best */
	size_t nr_locks;
	struct entry *entries[NR_TRACKED_PARTS];
	size_t nr[NR_TRACKED_PARTS];
};

struct period {
	const char *boot;		/* see origin_boot() */
	uint64_t start, end;		/* wall */
};

struct inquiry {
	struct report parts[NR_INQUIRY_PARTS];
	struct period *windows;
	size_t nr_windows;
	struct map tracks;
	uint64_t dropped;		/* entries up to this long may be missing, to save memory */
	struct wait_list stalls, sleeps;
	struct open_waits open;		/* with the waits that they are stuck behind */

	/* Private. */
	struct map in_window;
	size_t nr_entries;
};

/* Takes the filter, the end and the depth of stacks from @view. @inquiry must not move. */
void inquiry_init(struct inquiry *inquiry, const struct view *view);
void inquiry_add(struct inquiry *inquiry, const struct batch *batch);
void inquiry_sort(struct inquiry *inquiry);
void inquiry_free(struct inquiry *inquiry);

void entry_add(struct stats *sum, const struct entry *entry);

/* Whether @kept is a wait for the one lock of @track. */
bool track_has(const struct track *track, const struct kept_wait *kept);
void track_free(struct track *track);

#endif
