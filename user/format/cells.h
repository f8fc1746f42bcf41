/* SPDX-License-Identifier: GPL-2.0 */
/* What the formats that print tables share. */
#ifndef LOCKMOD_CELLS_H
#define LOCKMOD_CELLS_H

#include "report/keys.h"
#include "report/report.h"

/* A time is padded to the width of its column. */
const char *field_text(struct arena *arena, const struct report *report, enum field_id field,
		       const struct stats *stats);

/* The figures of perf's debug footer. */
struct failures {
	uint64_t total, bad, task, stack;
};

struct failures report_failures(const struct report *report);

#endif
