/* SPDX-License-Identifier: GPL-2.0 */
/* The sentences that go with a contention report. They are raw bytes, in the arena. */
#ifndef LOCKMOD_PROSE_TABLE_H
#define LOCKMOD_PROSE_TABLE_H

#include "report/coverage.h"
#include "report/report.h"

#define MAX_NOTES 24

struct notes {
	const char *lines[MAX_NOTES];
	size_t nr;
};

/* @line may be NULL. */
void notes_add(struct notes *notes, const char *line);

/* What the report covers, in time and in scope. */
const char *span_sentence(struct arena *arena, const struct report *report);

/* What was folded, lost, estimated or invisible. */
void report_notes(struct arena *arena, const struct report *report, struct notes *notes);

/* Those among them without which the rows mislead, or NULL. */
const char *undecided_sentence(struct arena *arena, const struct report *report);
const char *unsampled_sentence(const struct report *report);

/* Says which time a report covers, and which it does not. */

/* "1.80 h was not recorded, from ... to ...", or NULL if the record is whole. */
const char *gaps_sentence(struct arena *arena, const struct coverage *coverage);

/* "Covers 5.00 s from ... on db1", then @scope, a full stop and any gaps_sentence(). */
const char *coverage_sentence(struct arena *arena, const struct coverage *coverage,
			      const char *scope);

/* The figures of a report, as text. */

/* Of report_figure(), for a narrow column: "1.55 ms", "340", "12.5%". Not for a negative one. */
const char *figure_text(struct arena *arena, enum field_id field, double value);

/* A time is padded to the width of its column. */
const char *field_text(struct arena *arena, const struct report *report, enum field_id field,
		       const struct stats *stats);

#endif
