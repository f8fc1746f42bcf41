// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>

#include "format/cells.h"
#include "util/units.h"

const char *field_text(struct arena *arena, const struct report *report, enum field_id field,
		       const struct stats *stats)
{
	if (fields[field].unit == UNIT_SHARE)
		return arena_printf(arena, "%.2f%%", 100 * report_share(report, stats));
	if (fields[field].unit == UNIT_TIME)
		return duration_text(arena, field_value(field, stats), true);
	return arena_printf(arena, "%" PRIu64, field_value(field, stats));
}

struct failures report_failures(const struct report *report)
{
	struct failures failures = {
		.total = report->counters[LOCKMOD_COUNTER_SEEN],
		.task = report->counters[LOCKMOD_COUNTER_UNMATCHED],
		.stack = report->counters[LOCKMOD_COUNTER_NO_STACK],
	};

	failures.bad = add_sat(failures.task, failures.stack);
	return failures;
}
