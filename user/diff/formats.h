/* SPDX-License-Identifier: GPL-2.0 */
/* The ways to print a comparison. CSV and JSON are promised: see the manual, and docs/json.md. */
#ifndef LOCKMOD_DIFF_FORMATS_H
#define LOCKMOD_DIFF_FORMATS_H

#include "diff/comparison.h"
#include "format/format.h"
#include "prose/table.h"

void diff_text(struct printer *printer, const struct comparison *comparison);
void diff_csv(struct printer *printer, const struct comparison *comparison);
void diff_json(struct printer *printer, const struct comparison *comparison);

/* How the total changed. */
const char *diff_sentence(struct arena *arena, const struct comparison *comparison);

/* What one side covers. */
const char *side_sentence(struct arena *arena, const struct comparison *comparison,
			  enum side side);

/* The report's own notes, after those on what would make the comparison mislead. */
void side_notes(struct arena *arena, const struct comparison *comparison, enum side side,
		struct notes *notes);

#endif
