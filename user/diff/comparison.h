/* SPDX-License-Identifier: GPL-2.0 */
/* Two reports of one view, with their groups matched by names that outlast a boot. */
#ifndef LOCKMOD_COMPARISON_H
#define LOCKMOD_COMPARISON_H

#include "format/format.h"
#include "prose/table.h"
#include "report/keys.h"

enum side { OLD, NEW, NR_SIDES, CHANGE = NR_SIDES };

/* What both reports have under the same names. */
struct match {
	/* One for each column of the view; for KEY_STACK, the caller. Raw bytes, never NULL. */
	const char **names;
	const char *family;		/* of its lock, or of an (other) group; else NULL */
	const char **stack;		/* functions, for KEY_STACK */
	size_t nr_frames;
	struct stats stats[NR_SIDES];

	/* Private. */
	double rank;
	size_t serial;
};

struct comparison {
	const struct view *view;
	const struct report *reports[NR_SIDES];
	uint64_t time[NR_SIDES];	/* see coverage_time() */
	struct match total;
	struct match **matches;		/* the largest change of view->sort first */
	size_t nr;

	/* Private. */
	struct map by_names;
};

extern const char *const side_names[NR_SIDES];

/* The result points to the reports. */
void comparison_build(struct comparison *comparison, const struct report *old,
		      const struct report *new);
void comparison_free(struct comparison *comparison);

/* The stack that is shown whole is named by its caller. */
static inline const char *diff_header(struct view_column column)
{
	return column.key == KEY_STACK && !column.role ? keys[KEY_CALLER].name : column_name(column);
}

/*
 * As in report_figure(), and 0 on a side that lacks the match. The CHANGE is new less old:
 * exactly 0 where only rounding tells them apart, or either is not known.
 */
double match_figure(const struct comparison *comparison, const struct match *match,
		    enum side side, enum field_id field);

/* Whether @side has the field or else nothing at all. For CHANGE, whether both do. */
bool match_knows(const struct match *match, enum side side, enum field_id field);

/* "new", "gone", or by view->sort "worse", "better", "same" or "unknown". */
const char *match_status(const struct comparison *comparison, const struct match *match);

/* The ways to print a comparison. CSV and JSON are promised: see the manual, and docs/json.md. */
void diff_text(struct printer *printer, const struct comparison *comparison);
void diff_csv(struct printer *printer, const struct comparison *comparison);
void diff_json(struct printer *printer, const struct comparison *comparison);

/* How the total changed. */
const char *diff_sentence(struct arena *arena, const struct comparison *comparison);

/* What one side covers. */
const char *side_sentence(struct arena *arena, const struct comparison *comparison,
			  enum side side);

/* The report's own notes, after those on what would make the comparison mislead. */
const struct notes *side_notes(struct arena *arena, const struct comparison *comparison,
			       enum side side);

#endif
