// SPDX-License-Identifier: GPL-2.0
/* The top locks, holders and processes, and the table that the user asked for. */
#include <string.h>

#include "format/html.h"
#include "model/names.h"
#include "prose/figure.h"
#include "report/keys.h"
#include "util/units.h"

#define USUAL_ROWS 10

static void put_header(struct page *page, const struct report *report, const enum field_id *shown,
		       size_t nr_shown)
{
	struct cells cells;

	html_put(page, "<thead><tr><th>share");
	for (size_t i = 0; i < nr_shown; i++)
		html_put(page, "<th class=number>$", fields[shown[i]].header);
	cells_of(&cells, page->arena, &report->view, NULL, false);
	for (size_t i = 0; i < cells.nr; i++)
		html_put(page, "<th>$", cells.cell[i].header);
	html_put(page, "<tbody>\n");
}

static void put_row(struct page *page, const struct report *report, const struct group *group,
		    const enum field_id *shown, size_t nr_shown)
{
	const char *share = field_text(page->arena, report, FIELD_SHARE, &group->stats);
	struct cells cells;

	html_put(page, "<tr><td class=share><span><i data-type=\"$\" style=width:$></i></span>$",
		 view_has_key(&report->view, KEY_TYPE) ? type_name(group->type) : "", share, share);
	for (size_t i = 0; i < nr_shown; i++)
		html_put(page, "<td class=number>$",
			 field_text(page->arena, report, shown[i], &group->stats));
	cells_of(&cells, page->arena, &report->view, group, false);
	for (size_t i = 0; i < cells.nr; i++)
		html_put(page, "<td class=name>$<small>$</small>", cells.cell[i].text,
			 cells.cell[i].remark);
	for (size_t i = 0; i < report->view.nr_columns; i++) {
		struct view_column column = report->view.columns[i];
		const struct stack *stack = column_stack(&report->view, column, group);

		if (stack && column.role)
			html_put(page, "<br><small>$</small>", column_name(column));
		if (stack)
			html_stack(page, stack);
	}
	html_put(page, "\n");
}

static void put_table(struct page *page, const char *title, const struct report *report)
{
	size_t nr = page_limit(page, report->groups.nr, USUAL_ROWS), nr_shown = 0;
	enum field_id shown[NR_FIELDS];

	for (size_t i = 0; i < page->printer->nr_fields; i++) {
		enum field_id field = page->printer->fields[i];

		if (field != FIELD_SHARE && view_has_field(&report->view, field))
			shown[nr_shown++] = field;
	}
	html_put(page, "<section>\n<h2>$</h2>\n", title);
	if (!nr) {
		html_put(page, "<p class=empty>None.\n</section>\n");
		return;
	}
	html_put(page, "<div class=scroll><table>");
	put_header(page, report, shown, nr_shown);
	for (size_t i = 0; i < nr; i++) {
		put_row(page, report, report->groups.all[i], shown, nr_shown);
		arena_reset(page->arena);
	}
	html_put(page, "</table></div>\n");
	if (nr < report->groups.nr)
		html_put(page, "<p class=hint>$ not shown.\n",
			 count_text(page->arena, report->groups.nr - nr, "more row"));
	html_put(page, "</section>\n");
}

static bool same_view(const struct view *a, const struct view *b)
{
	return a->measure == b->measure && a->sort == b->sort && a->nr_columns == b->nr_columns &&
	       !memcmp(a->columns, b->columns, a->nr_columns * sizeof(*a->columns));
}

static const char *title_of(struct arena *arena, const struct view *view)
{
	const char *title = measures[view->measure].title;

	for (size_t i = 0; i < view->nr_columns; i++)
		title = arena_printf(arena, "%s%s %s", title,
				     !i ? "" : i + 1 < view->nr_columns ? "," : " and",
				     column_name(view->columns[i]));
	return title;
}

void html_tables(struct page *page)
{
	static const struct {
		enum overview_part part;
		const char *title;
	} usual[] = {
		{ OVERVIEW_LOCKS, "Top locks" },
		{ OVERVIEW_HOLDERS, "Top holders" },
		{ OVERVIEW_PROCESSES, "Top waiting processes" },
	};
	bool answered = false;

	for (size_t i = 0; i < ARRAY_SIZE(usual); i++) {
		const struct report *report = page_part(page, usual[i].part);

		put_table(page, usual[i].title, report);
		answered |= same_view(&report->view, &page->report->view);
	}
	if (!answered)
		put_table(page, title_of(page->arena, &page->report->view), page->report);
}
