// SPDX-License-Identifier: GPL-2.0
/* Builds from the kept intervals the view that the user has chosen. */
#include <inttypes.h>

#include "prose/table.h"
#include "prose/waits.h"
#include "top/top.h"
#include "util/units.h"

static struct view tab_view(const struct top *top)
{
	static const enum key tab_keys[NR_TABS] = {
		[TAB_CALLER] = KEY_CALLER, [TAB_LOCK] = KEY_LOCK, [TAB_THREAD] = KEY_THREAD,
		[TAB_CGROUP] = KEY_CGROUP, [TAB_HOLDER] = KEY_CALLER, [TAB_WAITERS] = KEY_TYPE,
	};
	struct view view = table_view(top, tab_keys[top->choices.tab], top->choices.tab == TAB_HOLDER ?
				      LOCKMOD_MEASURE_BLAME : LOCKMOD_MEASURE_WAITS);

	/* Few sleeps have an object, but each has a cause. */
	if (top->choices.tab == TAB_LOCK && view.waits == VIEW_SLEEPS) {
		view = table_view(top, KEY_DEVICE, view.measure);
		view_add_key(&view, KEY_CAUSE);
	}
	if (view_has_field(&view, top->choices.sort))
		view.sort = top->choices.sort;
	view.distribution = fields[view.sort].percentile;
	view.replays_intervals = !top->live;
	view.with_chains = top->choices.tab == TAB_WAITERS;
	return view;
}

static const char *period_text(struct arena *arena, const struct coverage *coverage, uint64_t time)
{
	const char *host = coverage_host(coverage);

	if (!coverage->has_span)
		return host;
	return arena_printf(arena, "%s to %.19s  %s", duration_text(arena, time),
			    wall_text(arena, coverage->end), host);
}

static const char *open_text(struct arena *arena, const struct chains *chains)
{
	struct omissions omissions = open_waits_omissions(chains->open);
	const struct wait *oldest = NULL;

	for (size_t i = 0; i < chains->nr; i++)
		if (!oldest || span_length(&chains->chains[i].oldest->wait) > span_length(oldest))
			oldest = &chains->chains[i].oldest->wait;
	if (!oldest)
		return omissions.left_out ?
		       arena_printf(arena, "; at least %" PRIu64 " open", omissions.left_out) : "";
	return arena_printf(arena, "; %s%zu open, the oldest %s",
			    is_partial(omissions) ? "at least " : "", open_waits_count(chains->open),
			    age_phrase(arena, oldest));
}

static const char *blocked_text(struct arena *arena, const struct chains *chains)
{
	if (!chains->nr_blocked)
		return "";
	return arena_printf(arena, "; %zu blocked, the oldest %s", chains->nr_blocked_tasks,
			    age_phrase(arena, &chains->blocked->waits[0]->wait));
}

static void summarize(struct top *top, const struct report *report, uint64_t time,
		      const struct chains *chains)
{
	struct arena *arena = &top->page.arena;
	double wait = report_figure(report, FIELD_WAIT_TOTAL, &report->total, time);
	double count = report_figure(report, FIELD_CONTENDED, &report->total, time);

	top->period = period_text(arena, &report->coverage, time);
	top->alarm = chains->nr && chains->chains[0].alarm;
	top->summary = arena_printf(arena, "%s%s second: %s in %s %s%s%s%s",
				    !top->alarm ? "" :
				    chains->chains[0].deadlock ? "DEADLOCK  " : "LOST WAKE-UP  ",
				    view_measure(&report->view)->per,
				    figure_text(arena, FIELD_WAIT_TOTAL, wait),
				    figure_text(arena, FIELD_CONTENDED, count), wait_noun(&report->view),
				    count == 1 ? "" : "s",
				    open_text(arena, chains), blocked_text(arena, chains));
	top->footnote = undecided_sentence(arena, report) ?:
			report_notes(arena, report)->lines[0] ?: "";
	if (report_is_scoped(report) && !*top->footnote)
		top->footnote = "Only the capture's COMMAND and its descendants; -a shows all.";
}

static void notes_page(struct top *top, const struct report *report)
{
	struct page *page = &top->page;

	page_say(page, STYLE_PLAIN, "%s", span_sentence(&page->arena, report));
	for (int class = 0; class < NR_WAIT_CLASSES; class++)
		if (report->longest[class].nr)
			page_say(page, STYLE_PLAIN, "%s",
				 longest_sentence(&page->arena, report->longest[class].waits));
	for_each_note(line, report_notes(&page->arena, report))
		page_say(page, STYLE_PLAIN, "%s", line);
	for (size_t i = 0; i < top->nr_messages; i++)
		page_say(page, STYLE_PLAIN, "Message: %s", top->messages[i]);
}

void select_row(struct top *top)
{
	struct page_line *line = &top->selected;

	arena_reset(&top->selected_arena);
	*line = (struct page_line){};
	if (top->cursor >= top->page.nr || !top->page.rows[top->cursor].title)
		return;
	line->key = top->page.rows[top->cursor].key;
	line->key.bytes = arena_memdup(&top->selected_arena, line->key.bytes, line->key.size);
	line->title = arena_strdup(&top->selected_arena, top->page.rows[top->cursor].title);
}

/* The cursor stays with the row that the user chose, and at the top until there is one. */
static void follow_selection(struct top *top)
{
	top->cursor = min_u64(top->cursor, sub_sat(top->page.nr, 1));
	for (size_t i = 0; top->selected.title && i < top->page.nr; i++)
		if (group_key_equal(&top->page.rows[i].key, &top->selected.key))
			top->cursor = i;
}

static void fill_page(struct top *top, const struct report *report, uint64_t time,
		      const struct chains *chains)
{
	bool waiters = top->choices.tab == TAB_WAITERS;

	if (top->mode == MODE_HELP)
		page_say_lines(&top->page, TOP_KEYS);
	else if (top->mode == MODE_NOTES)
		notes_page(top, report);
	else if (!top->history.shown)
		page_say(&top->page, STYLE_PLAIN, "%s",
			 top->ended ? "The capture is empty." : "Collecting the first interval.");
	else if (top->mode == MODE_DETAIL && waiters)
		chain_page(top, chains);
	else if (top->mode == MODE_DETAIL)
		detail_page(top, &report->view);
	else if (waiters)
		queues_page(top, chains);
	else
		table_page(top, report, time);
}

void compose(struct top *top, int width)
{
	struct view view = tab_view(top);
	struct report report;
	uint64_t time = history_report(&top->history, &view, &report);

	page_free(&top->page);
	top->page.width = width;
	summarize(top, &report, time, &report.chains);
	fill_page(top, &report, time, &report.chains);
	if (top->mode == MODE_ROWS)
		follow_selection(top);
	report_free(&report);
	top->stale = false;
}
