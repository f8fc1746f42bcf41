// SPDX-License-Identifier: GPL-2.0
/* The sentences that go with a comparison in every format. */
#include <math.h>

#include "diff/comparison.h"
#include "util/units.h"

const char *diff_sentence(struct arena *arena, const struct comparison *comparison)
{
	double old = match_figure(comparison, &comparison->total, OLD, FIELD_WAIT_TOTAL);
	double new = match_figure(comparison, &comparison->total, NEW, FIELD_WAIT_TOTAL);
	double change = match_figure(comparison, &comparison->total, CHANGE, FIELD_WAIT_TOTAL);
	const char *from = figure_text(arena, FIELD_WAIT_TOTAL, old);
	const char *what = view_measure(comparison->view)->total;

	if (!comparison->nr)
		return "Neither capture has a wait to compare.";
	if (!change)
		return arena_printf(arena, "%s stayed at %s per second.", what, from);
	return arena_printf(arena, "%s %s from %s to %s per second%s.", what,
			    change > 0 ? "rose" : "fell", from,
			    figure_text(arena, FIELD_WAIT_TOTAL, new),
			    old ? arena_printf(arena, " (%+.1f%%)", 100 * change / old) : "");
}

const char *side_sentence(struct arena *arena, const struct comparison *comparison,
			  enum side side)
{
	const struct report *report = comparison->reports[side];
	const struct coverage *coverage = &report->coverage;
	const char *text = span_sentence(arena, report);
	uint64_t span = coverage_span(coverage), time = comparison->time[side];

	if (time && fabs((double)span - time) > time / 100.0)
		text = arena_printf(arena, "%s Rates are over the %s recorded.", text,
				    duration_text(arena, time));
	if (coverage->nr_origins && !coverage_has_many_hosts(coverage) &&
	    *coverage->origins[0]->release)
		text = arena_printf(arena, "%s Linux %s.", text, coverage->origins[0]->release);
	return text;
}

const struct notes *side_notes(struct arena *arena, const struct comparison *comparison,
			       enum side side)
{
	const struct report *report = comparison->reports[side];
	size_t open = open_waits_count(&report->open);
	struct notes *notes = notes_new(arena);

	if (!comparison->time[side])
		notes_add(notes, "With no time to divide by, its rates count as 0.");
	/* A hang would otherwise pass for an improvement. */
	if (open && !view_measure(&report->view)->sampled)
		notes_printf(notes,
			     "Not counted: %s%s still open at its end (see lockmod-read waiters -i).",
			     is_partial(open_waits_omissions(&report->open)) ? "at least " : "",
			     count_text(arena, open, "wait"));
	if (report_nr_blocked(report))
		notes_printf(notes, "Not counted: %s still blocked at its end (see lockmod-read waiters -i).",
			     count_text(arena, report->chains.nr_blocked_tasks, "task"));
	for_each_note(line, report_notes(arena, report))
		notes_add(notes, line);
	return notes;
}
