/* SPDX-License-Identifier: GPL-2.0 */
/* Where the kernel waited: the answer to a view, built from batches. */
#ifndef LOCKMOD_REPORT_H
#define LOCKMOD_REPORT_H

#include "report/chains.h"
#include "report/coverage.h"
#include "report/groups.h"

struct report {
	struct view view;
	struct coverage coverage;
	struct groups groups;

	struct stats total;		/* of the groups */
	struct stats folded;		/* the part of it that did not come from whole rows */
	struct stats unattributed;	/* the part of it that is in (other) groups */
	struct stats undecided;		/* left out, because the filter could not tell */
	struct stats sampled;		/* the part of the total whose detail is from samples */
	struct stats not_sampled;	/* the part that lacks detail which the view shows */
	uint64_t nr_samples;		/* on which the view rests */
	uint64_t by_evidence[LOCKMOD_NR_EVIDENCE];	/* the time of the total */
	uint64_t paravirtual;		/* the part known from a queue that can be jumped */
	struct stats spinning;		/* untraced, and within the filter; not in the total */
	uint64_t counters[LOCKMOD_NR_COUNTERS];
	unsigned int types_seen;	/* a bit for each, whatever the filter says */

	struct open_waits open;
	struct chains chains;		/* of those, from report_sort() until the next batch */
	struct wait_list longest[NR_WAIT_CLASSES]; /* the one longest that has ended, if any */
	struct snapshot monitored;	/* only the callers and workloads of the last that had any */
	struct batch_store store;	/* owns them */
	struct report *waiters;		/* for view.with_waiters */
};

void report_init(struct report *report, const struct view *view);

/* With the columns and the measure of @part, over what @whole covers. */
struct view view_part(const struct view *part, const struct view *whole);

void report_add(struct report *report, const struct batch *batch);

/* Call it before showing the report. More batches may follow. */
void report_sort(struct report *report);

void report_free(struct report *report);

/* Whether any of it is limited to a COMMAND. */
bool report_is_scoped(const struct report *report);

/* The crowds in chains.blocked whose sleeps it would count if they had ended. */
static inline size_t report_nr_blocked(const struct report *report)
{
	return report->view.waits == VIEW_LOCKS ? 0 : report->chains.nr_blocked;
}

/* A group's part of the total time, from 0 to 1. */
static inline double report_share(const struct report *report, const struct stats *stats)
{
	return report->total.time ? (double)stats->time / report->total.time : 0;
}

/* A field as it compares across reports: a share from 0 to 1, and a sum per second of @time. */
double report_figure(const struct report *report, enum field_id field, const struct stats *stats,
		     uint64_t time);

#endif
