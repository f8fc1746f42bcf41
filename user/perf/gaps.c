// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "perf/gaps.h"
#include "util/alloc.h"

#define MAX_GAPS 16384

/* The index of the first gap that ends after @time. */
static size_t first_after(const struct gaps *gaps, uint64_t time)
{
	return array_count_up_to(gaps->all, gaps->nr, to, time);
}

void gaps_add(struct gaps *gaps, uint64_t from, uint64_t to)
{
	size_t first, last;

	if (!gaps->all)
		gaps->all = xreallocarray(NULL, MAX_GAPS, sizeof(*gaps->all));
	if (gaps->nr == MAX_GAPS)
		for (gaps->nr = 0; gaps->nr < MAX_GAPS / 2; gaps->nr++)
			gaps->all[gaps->nr] = (struct gap){ gaps->all[2 * gaps->nr].from,
							    gaps->all[2 * gaps->nr + 1].to };
	to = max_u64(to, add_sat(from, 1));
	first = first_after(gaps, from);
	for (last = first; last < gaps->nr && gaps->all[last].from < to; last++) {
		from = min_u64(from, gaps->all[last].from);
		to = max_u64(to, gaps->all[last].to);
	}
	memmove(gaps->all + first + 1, gaps->all + last, (gaps->nr - last) * sizeof(*gaps->all));
	gaps->all[first] = (struct gap){ from, to };
	gaps->nr += 1 + first - last;
}

bool gaps_overlap(const struct gaps *gaps, uint64_t from, uint64_t to)
{
	size_t first = first_after(gaps, from);

	return first < gaps->nr && gaps->all[first].from < to;
}
