// SPDX-License-Identifier: GPL-2.0
/* One row of a table, seen through other views. */
#include <inttypes.h>

#include "format/text.h"
#include "model/names.h"
#include "model/stats.h"
#include "prose/table.h"
#include "top/top.h"
#include "util/units.h"

#define MAX_NAMED	5
#define MAX_STACKS	20
#define BAR_WIDTH	8
#define NAME_COLUMN	(2 + 6 + 1 + BAR_WIDTH + 1 + 9 + 4)

static void add_heading(struct page *page, const char *heading)
{
	page_add(page, STYLE_PLAIN, "");
	page_add(page, STYLE_HEADING, heading);
}

static void add_figures(struct page *page, const struct report *report, uint64_t time)
{
	struct arena *arena = &page->arena;
	const char *text = "";

	for (int field = 0; field < NR_FIELDS; field++) {
		if (field == FIELD_SHARE || !view_has_field(&report->view, field) ||
		    !field_is_known(field, &report->total) ||
		    (fields[field].rate && !field_value(field, &report->total)))
			continue;
		text = arena_printf(arena, "%s%s%s %s", text, *text ? ", " : "",
				    fields[field].short_header,
				    figure_text(arena, field, report_figure(report, field, &report->total, time)));
		if (field == FIELD_AVG_WAIT) {
			page_say(page, STYLE_PLAIN, "  %s", text);
			text = "";
		}
	}
	if (*text)
		page_say(page, STYLE_PLAIN, "  %s", text);
}

static void add_histogram(struct page *page, const struct stats *stats)
{
	struct arena *arena = &page->arena;
	unsigned int first = bucket_of(stats->min), last = bucket_of(stats->max);
	uint64_t most = 1;

	for (unsigned int i = first; i <= last; i++)
		most = max_u64(most, stats->buckets[i]);
	add_heading(page, "Histogram");
	for (unsigned int i = first; i <= last; i++) {
		const char *end = duration_text(arena, bucket_end(i));

		page_add(page, STYLE_PLAIN,
			 arena_printf(arena, "  %9s - %9s %9" PRIu64 " %s",
				      duration_text(arena, bucket_start(i)),
				      i + 1 < LOCKMOD_NR_BUCKETS ? end : "",
				      stats->buckets[i],
				      bar_text(arena, (double)stats->buckets[i] / most, 40)));
	}
}

static void add_group(struct page *page, const struct report *report, uint64_t time,
		      const struct group *group)
{
	double rate = report_figure(report, FIELD_WAIT_TOTAL, &group->stats, time);
	double share = report_share(report, &group->stats);
	struct arena *arena = &page->arena;
	const char *title = group_title(arena, &report->view, group);
	struct page_printer frames;

	/* A waiter's frames below begin with the caller. */
	if (group->party->stack && group->party->stack->frames[0] == group->party->caller)
		title = type_name(group->type);
	page_add(page, STYLE_PLAIN,
		 arena_printf(arena, "  %6s %s %9s/s  %s", figure_text(arena, FIELD_SHARE, share),
			      bar_text(arena, share, BAR_WIDTH),
			      figure_text(arena, FIELD_WAIT_TOTAL, rate), safe_text(arena, title)));
	if (!view_has_key(&report->view, KEY_STACK))
		return;
	page_print_begin(&frames);
	text_stack(&frames.printer, arena_printf(arena, "%*s", NAME_COLUMN + 2, ""), group->party->stack,
		   false);
	page_print_end(&frames, page);
}

static void add_breakdown(struct top *top, const struct focus *focus, const char *heading,
			  enum key key, enum lockmod_measure measure)
{
	size_t most = key == KEY_STACK ? MAX_STACKS : MAX_NAMED;
	struct view view = table_view(top, key, measure);
	struct page *page = &top->page;
	struct report report;
	const char *storm;
	uint64_t time;

	view.focus = focus;
	time = history_report(&top->history, &view, &report);
	add_heading(page, heading);
	storm = storm_sentence(&page->arena, &report);
	if (storm)
		page_say(page, STYLE_PLAIN, "  %s", storm);
	for (size_t i = 0; i < min_u64(report.groups.nr, most); i++)
		add_group(page, &report, time, report.groups.all[i]);
	if (report.groups.nr > most)
		page_say(page, STYLE_PLAIN, "  and %zu more", report.groups.nr - most);
	if (!report.groups.nr)
		page_say(page, STYLE_PLAIN, "  None was sampled.");
	report_free(&report);
}

static void add_sleep_breakdowns(struct top *top, const struct focus *focus)
{
	const struct view *table = focus->view;

	if (!view_has_key(table, KEY_CAUSE)) {
		add_breakdown(top, focus, "Causes", KEY_CAUSE, table->measure);
		add_breakdown(top, focus, "Devices", KEY_DEVICE, table->measure);
	}
	if (!view_has_key(table, KEY_THREAD))
		add_breakdown(top, focus, "Sleepers", KEY_THREAD, LOCKMOD_MEASURE_WAITS);
	add_breakdown(top, focus, "Wakers", KEY_THREAD, LOCKMOD_MEASURE_BLAME);
	add_breakdown(top, focus, "Objects, of the long sleeps", KEY_LOCK, table->measure);
	add_breakdown(top, focus, "Stacks of the sleepers", KEY_STACK, LOCKMOD_MEASURE_WAITS);
	add_breakdown(top, focus, "Stacks of the wakers", KEY_STACK, LOCKMOD_MEASURE_BLAME);
}

void detail_page(struct top *top, const struct view *table)
{
	struct focus focus = { table, top->selected.key };
	struct view view = *table;
	struct report report;
	uint64_t time;

	view.focus = &focus;
	time = history_report(&top->history, &view, &report);
	page_say(&top->page, STYLE_HEADING, "%s", top->selected.title);
	if (!report.groups.nr) {
		page_say(&top->page, STYLE_PLAIN, "  It has no waits in this time.");
		report_free(&report);
		return;
	}
	add_figures(&top->page, &report, time);
	if (table->waits == VIEW_SLEEPS) {
		add_sleep_breakdowns(top, &focus);
		report_free(&report);
		return;
	}
	if (view_has_histogram(table))
		add_histogram(&top->page, &report.total);
	add_breakdown(top, &focus, "Holders (sampled)", KEY_THREAD, LOCKMOD_MEASURE_BLAME);
	if (!view_has_key(table, KEY_LOCK))
		add_breakdown(top, &focus, "Locks", KEY_LOCK, table->measure);
	if (!view_is_of_holders(table))
		add_breakdown(top, &focus, "Stacks of the waiters", KEY_STACK, LOCKMOD_MEASURE_WAITS);
	if (view_is_of_holders(table) || !view_has_key(table, KEY_TYPE) ||
	    ((report.groups.all[0]->origin->blamed_types | BIT(TYPE_BLOCKED)) &
	     BIT(report.groups.all[0]->type)))
		add_breakdown(top, &focus, "Stacks of the holders (sampled)", KEY_STACK,
			      LOCKMOD_MEASURE_BLAME);
	report_free(&report);
}
