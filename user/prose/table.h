/* SPDX-License-Identifier: GPL-2.0 */
/* The sentences that go with a contention report. They are raw bytes, in the arena. */
#ifndef LOCKMOD_PROSE_TABLE_H
#define LOCKMOD_PROSE_TABLE_H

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

#endif
