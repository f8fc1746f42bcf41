/* SPDX-License-Identifier: GPL-2.0 */
/* The figures of a report, as text. */
#ifndef LOCKMOD_FIGURE_H
#define LOCKMOD_FIGURE_H

#include "report/report.h"

/* Of report_figure(), for a narrow column: "1.55 ms", "340", "12.5%". Not for a negative one. */
const char *figure_text(struct arena *arena, enum field_id field, double value);

/* A time is padded to the width of its column. */
const char *field_text(struct arena *arena, const struct report *report, enum field_id field,
		       const struct stats *stats);

#endif
