/* SPDX-License-Identifier: GPL-2.0 */
/* The sentences that go with a contention report. They are raw bytes, in the arena. */
#ifndef LOCKMOD_PROSE_TABLE_H
#define LOCKMOD_PROSE_TABLE_H

#include "report/report.h"

#define MAX_NOTES 24

struct notes {
	struct arena *arena;
	const char *lines[MAX_NOTES + 1];	/* ends with NULL */
	size_t nr;
};

#define for_each_note(each, notes) \
	for (const char *const *each##_at = (notes)->lines, *each; (each = *each##_at); each##_at++)

struct notes *notes_new(struct arena *arena);
/* @line may be NULL. */
void notes_add(struct notes *notes, const char *line);
#define notes_printf(notes, ...) notes_add(notes, arena_printf((notes)->arena, __VA_ARGS__))

/* What the report covers, in time and in scope, and which time it does not. */
const char *span_sentence(struct arena *arena, const struct report *report);

/* What its rows count: "wait", "sleep" or "sample". */
const char *wait_noun(const struct view *view);

/* What was folded, lost, estimated or invisible. */
const struct notes *report_notes(struct arena *arena, const struct report *report);

/* Those among them without which the rows mislead, or NULL. */
const char *undecided_sentence(struct arena *arena, const struct report *report);
const char *unsampled_sentence(const struct report *report);
const char *untimed_sentence(struct arena *arena, const struct report *report);
const char *storm_sentence(struct arena *arena, const struct report *report);

/* The figures of a report, as text. */

/* Of report_figure(), for a narrow column: "1.55 ms", "340", "12.5%". Not for a negative one. */
const char *figure_text(struct arena *arena, enum field_id field, double value);

/* A time is padded to the width of its column. */
const char *field_text(struct arena *arena, const struct report *report, enum field_id field,
		       const struct stats *stats);

#endif
