// SPDX-License-Identifier: GPL-2.0
#include "prose/table.h"
#include "util/units.h"

static const char *gap_phrase(struct arena *arena, const struct coverage *coverage,
			      const struct gap *gap)
{
	bool name_host = gap->host && coverage_has_many_hosts(coverage);

	return arena_printf(arena, "from %s to %s%s%s", wall_text(arena, gap->start),
			    wall_text(arena, gap->end), name_host ? " on " : "",
			    name_host ? gap->host : "");
}

/* " 1.80 h was not recorded, from ... to ...", or "" if the record is whole. */
static const char *gaps_sentence(struct arena *arena, const struct coverage *coverage)
{
	struct gaps gaps = coverage_gaps(arena, coverage);
	const char *total = duration_text(arena, gaps.length);
	const struct gap *longest = gaps.all;

	if (!gaps.nr)
		return "";
	if (gaps.nr == 1)
		return arena_printf(arena, " %s was not recorded, %s.", total,
				    gap_phrase(arena, coverage, longest));
	array_for_each(gap, gaps.all, gaps.nr)
		if (gap->length > longest->length)
			longest = gap;
	return arena_printf(arena, " %s was not recorded, in %zu gaps; the longest is %s, %s.",
			    total, gaps.nr, duration_text(arena, longest->length),
			    gap_phrase(arena, coverage, longest));
}

const char *span_sentence(struct arena *arena, const struct report *report)
{
	const struct coverage *coverage = &report->coverage;
	const char *host = coverage_host(coverage), *gaps = gaps_sentence(arena, coverage);
	const char *length = duration_text(arena, coverage_span(coverage));

	if (!coverage->has_span)
		return "Covers no time.";
	if (*gaps)
		length = arena_printf(arena, "%s of the %s", coverage_has_many_hosts(coverage) ?
				      "part" : duration_text(arena, coverage_time(coverage)),
				      length);
	return arena_printf(arena, "Covers %s from %s%s%s%s.%s", length,
			    wall_text(arena, coverage->start), *host ? " on " : "", host,
			    !report_is_scoped(report) ? "" :
			    ", for COMMAND and its descendants (-a for all)", gaps);
}
