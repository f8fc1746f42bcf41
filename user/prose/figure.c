// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>

#include "prose/table.h"
#include "util/units.h"

const char *figure_text(struct arena *arena, enum field_id field, double value)
{
	if (fields[field].of_holds && !value)
		return "-";
	if (fields[field].unit == UNIT_SHARE)
		return arena_printf(arena, "%.1f%%", 100 * value);
	if (fields[field].unit == UNIT_TIME)
		return duration_text(arena, value < 0x1p64 ? (uint64_t)(value + 0.5) : UINT64_MAX);
	if (value >= 1e6)
		return arena_printf(arena, "%.1fM", value / 1e6);
	if (value >= 0.01 && value < 100)
		return arena_printf(arena, "%.3g", value);
	return arena_printf(arena, value < 1 ? "%.1g" : "%.0f", value);
}

const char *field_text(struct arena *arena, const struct report *report, enum field_id field,
		       const struct stats *stats)
{
	if (!field_is_known(field, stats))
		return "-";
	if (fields[field].unit == UNIT_SHARE)
		return arena_printf(arena, "%.2f%%", 100 * report_share(report, stats));
	if (fields[field].unit == UNIT_TIME)
		return duration_cell(arena, field_value(field, stats));
	return arena_printf(arena, "%" PRIu64, field_value(field, stats));
}
