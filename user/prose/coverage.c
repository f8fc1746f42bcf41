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

const char *gaps_sentence(struct arena *arena, const struct coverage *coverage)
{
	struct gap *gaps, *longest;
	size_t nr = coverage_gaps(arena, coverage, &gaps);
	const char *total;

	if (!nr)
		return NULL;
	total = duration_text(arena, coverage_not_recorded(coverage), false);
	if (nr == 1)
		return arena_printf(arena, "%s was not recorded, %s.", total,
				    gap_phrase(arena, coverage, gaps));
	longest = gaps;
	for (size_t i = 1; i < nr; i++)
		if (gaps[i].length > longest->length)
			longest = &gaps[i];
	return arena_printf(arena, "%s was not recorded, in %zu gaps; the longest is %s, %s.", total, nr,
			    duration_text(arena, longest->length, false),
			    gap_phrase(arena, coverage, longest));
}

const char *coverage_sentence(struct arena *arena, const struct coverage *coverage,
			      const char *scope)
{
	const char *host = coverage_host(coverage), *gaps = gaps_sentence(arena, coverage);
	const char *length = duration_text(arena, coverage_span(coverage), false);

	if (!coverage->has_span)
		return "Covers no time.";
	if (gaps)
		length = arena_printf(arena, "%s of the %s", coverage_has_many_hosts(coverage) ?
				      "part" : duration_text(arena, coverage_time(coverage), false),
				      length);
	return arena_printf(arena, "Covers %s from %s%s%s%s.%s%s", length,
			    wall_text(arena, coverage->start), *host ? " on " : "", host, scope,
			    gaps ? " " : "", gaps ?: "");
}
