// SPDX-License-Identifier: GPL-2.0
/* Waiting over time, as stacked bars whose height is the waiting per second. */
#include <string.h>

#include "format/html.h"
#include "model/names.h"
#include "prose/verdict.h"
#include "prose/waits.h"
#include "util/units.h"

#define MAX_BARS	160
#define NR_TIME_LABELS	5
#define MARK_COLUMNS	200	/* as in page.css */

struct chart {
	uint64_t start, span;
	struct slice bars[MAX_BARS];
	size_t nr_bars;
	double top;
};

static uint64_t moment_at(const struct chart *chart, size_t step, size_t steps)
{
	return chart->start + (uint64_t)((long double)chart->span * step / steps);
}

static double height(const struct slice *bar, uint64_t time)
{
	return (double)time / (span_length(bar) ?: 1);
}

/* The least of 1, 2, 4, 6 and 8 times a power of ten that is not below @value. */
static double round_up(double value)
{
	double unit = 1e-12;
	int digit = 1;

	while (10 * unit < value)
		unit *= 10;
	while (digit * unit < value)
		digit += digit == 1 ? 1 : 2;
	return digit * unit;
}

/* Bars narrower than the windows would show detail that is not there. */
static void measure(struct chart *chart, const struct timeline *timeline)
{
	uint64_t length = timeline_resolution(timeline) ?: 1;
	uint64_t windows = add_sat(chart->span, length / 2) / length;

	chart->nr_bars = min_u64(windows ?: 1, MAX_BARS);
	for (size_t i = 0; i < chart->nr_bars; i++) {
		struct slice *bar = &chart->bars[i];

		*bar = timeline_cut(timeline, moment_at(chart, i, chart->nr_bars),
				    moment_at(chart, i + 1, chart->nr_bars));
		if (height(bar, slice_time(bar)) > chart->top)
			chart->top = height(bar, slice_time(bar));
	}
	chart->top = round_up(chart->top ?: 1);
}

static void put_bar(struct page *page, const struct chart *chart, const struct slice *bar)
{
	const struct groups *types = &page_part(page, OVERVIEW_TYPES)->groups;

	html_put(page, "<div title=\"$ from $", duration_text(page->arena, span_length(bar)),
		 wall_text(page->arena, bar->start));
	for (size_t i = 0; i < types->nr; i++) {
		enum lockmod_type type = types->all[i]->type;

		if (bar->time[type])
			html_put(page, "\n$: $", type_name(type),
				 duration_text(page->arena, bar->time[type]));
	}
	html_put(page, "\">");
	for (size_t i = 0; i < types->nr; i++) {
		enum lockmod_type type = types->all[i]->type;

		if (bar->time[type])
			fprintf(page->out, "<i data-type=\"%s\" style=height:%.2f%%></i>", type_name(type),
				100 * height(bar, bar->time[type]) / chart->top);
	}
	html_put(page, "</div>\n");
}

static size_t mark_column(const struct chart *chart, uint64_t wall)
{
	long double part = (long double)sub_sat(wall, chart->start) / (chart->span ?: 1);

	return part < 1 ? part * MARK_COLUMNS + 0.5 : MARK_COLUMNS;
}

/* Marks are items of a CSS grid, which gives those that overlap a row each. */
static void put_mark(struct page *page, const struct chart *chart, const char *href, uint64_t start,
		     uint64_t end, const char *type, const char *title)
{
	size_t from = min_u64(mark_column(chart, start), MARK_COLUMNS - 1);
	size_t to = max_u64(mark_column(chart, end), from + 1);

	html_put(page, "<a $$ data-type=\"$\" style=grid-column:@/@ title=\"$\"></a>\n",
		 *href ? "href=#" : "", href, type, from + 1, to + 1, title);
}

/* page.css hides a lane that is empty. Without the gaps, unrecorded time would look calm. */
static void put_lanes(struct page *page, const struct chart *chart)
{
	struct arena *arena = page->arena;
	struct gaps gaps = coverage_gaps(arena, &page->report->coverage);

	html_put(page, "<div class=levels>no data</div><div class=\"marks gaps\">");
	array_for_each(gap, gaps.all, gaps.nr)
		put_mark(page, chart, "", gap->start, gap->end, "",
			 arena_printf(arena, "%s not recorded, from %s",
				      duration_text(page->arena, gap->length), wall_text(arena, gap->start)));
	html_put(page, "</div>\n<div class=levels>causes</div><div class=marks>");
	for (size_t i = 0; i < page_limit(page, page->why.nr_notable, USUAL_CAUSES); i++) {
		const struct cause *cause = &page->why.causes[i];

		put_mark(page, chart, arena_printf(arena, "cause-%zu", i), cause->start, cause->end,
			 severity_name(cause->severity), cause_headline(arena, &page->why, cause));
	}
	for (int class = 0; class < NR_WAIT_CLASSES; class++) {
		const struct wait_list *list = &page->overview->ended[class];

		html_put(page, "</div>\n<div class=levels>$s</div><div class=marks>", ended_noun(class));
		for (size_t i = 0; i < page_limit(page, list->nr, USUAL_STALLS); i++)
			put_mark(page, chart, arena_printf(arena, "%s-%zu", ended_noun(class), i),
				 span_start_wall(&list->waits[i].wait), list->waits[i].wait.wall,
				 kept_type_name(&list->waits[i]), kept_sentence(arena, &list->waits[i]));
	}
	html_put(page, "</div>\n");
}

/* The part of "2025-03-01 14:05:30.123 UTC" that tells the labels apart. */
static const char *time_label(struct page *page, const struct chart *chart, uint64_t wall)
{
	const char *text = wall_text(page->arena, wall), *clock = strchr(text, ' ') + 1;

	if (chart->span >= 24 * 3600 * NSEC_PER_SEC)
		return arena_printf(page->arena, "%.11s", text + strlen("2025-"));
	return arena_printf(page->arena, chart->span < 10 * NSEC_PER_SEC ? "%.12s" : "%.8s", clock);
}

static const char *level_label(struct page *page, double level)
{
	static const char *const units[] = { "s", "ms", "us", "ns" };
	size_t unit = 0;

	for (; level < 0.999 && unit + 1 < ARRAY_SIZE(units); unit++)
		level *= 1000;
	return arena_printf(page->arena, "%g %s", level, units[unit]);
}

static void put_legend(struct page *page)
{
	const struct groups *types = &page_part(page, OVERVIEW_TYPES)->groups;

	html_put(page, "<ul class=legend>\n");
	pointers_for_each(group, types->all, types->nr) {
		html_put(page, "<li data-type=\"$\">$ <small>$</small>\n", type_name(group->type),
			 type_name(group->type), duration_text(page->arena, group->stats.time));
	}
	html_put(page, "</ul>\n");
}

void html_timeline(struct page *page)
{
	const struct coverage *coverage = &page->report->coverage;
	struct chart chart = { coverage->start, span_length(coverage) };

	if (!page->overview->timeline.nr && !page->overview->ended[WAIT_SLEEP].nr) {
		html_put(page, "<p class=empty>No waiting to show.");
		return;
	}
	measure(&chart, &page->overview->timeline);
	put_legend(page);
	html_put(page, "<div class=chart>\n<div class=levels><span>$</span><span>$</span><span>0</span></div>\n",
		 level_label(page, chart.top), level_label(page, chart.top / 2));
	html_put(page, "<div class=bars>\n");
	for (size_t i = 0; i < chart.nr_bars; i++)
		put_bar(page, &chart, &chart.bars[i]);
	html_put(page, "</div>\n");
	put_lanes(page, &chart);
	html_put(page, "<div class=times>");
	for (size_t i = 0; i < NR_TIME_LABELS; i++)
		html_put(page, "<span>$</span>",
			 time_label(page, &chart, moment_at(&chart, i, NR_TIME_LABELS - 1)));
	html_put(page, "</div>\n</div>");
}
