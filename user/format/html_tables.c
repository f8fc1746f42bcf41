// SPDX-License-Identifier: GPL-2.0
/* The top locks, holders and processes, and the table that the user asked for. */
#include <string.h>

#include "format/html.h"
#include "model/names.h"
#include "prose/table.h"
#include "report/keys.h"

#define USUAL_ROWS 10

static bool shows_field(const struct report *report, enum field_id field)
{
	return field != FIELD_SHARE && view_has_field(&report->view, field);
}

static void put_header(struct page *page, const struct report *report)
{
	const struct printer *printer = page->printer;
	struct cells cells;

	html_put(page, "<table><thead><tr><th>share");
	for (size_t i = 0; i < printer->nr_fields; i++)
		if (shows_field(report, printer->fields[i]))
			html_put(page, "<th class=number>$", fields[printer->fields[i]].header);
	cells_of(&cells, page->arena, &report->view, NULL, false);
	for (size_t i = 0; i < cells.nr; i++)
		html_put(page, "<th>$", cells.cell[i].header);
	html_put(page, "<tbody>\n");
}

/* On a narrow screen there is no header, and each cell is labelled by its data-label. */
static void put_row(struct page *page, const struct report *report, const struct group *group)
{
	const char *share = field_text(page->arena, report, FIELD_SHARE, &group->stats);
	const struct printer *printer = page->printer;
	struct cells cells;

	html_put(page, "<tr><td class=share>");
	html_anchor(page, group);
	html_put(page, "<span><i data-type=\"$\" style=width:$></i></span>$",
		 view_has_key(&report->view, KEY_TYPE) ? type_name(group->type) : "", share, share);
	for (size_t i = 0; i < printer->nr_fields; i++)
		if (shows_field(report, printer->fields[i]))
			html_put(page, "<td class=number data-label=\"$\">$",
				 fields[printer->fields[i]].header,
				 field_text(page->arena, report, printer->fields[i], &group->stats));
	cells_of(&cells, page->arena, &report->view, group, false);
	for (const struct cell *cell = cells.cell; cell < cells.cell + cells.nr; cell++)
		html_put(page, "<td class=\"name$\" data-label=\"$\">$<small>$</small>",
			 cell->width ? "" : " wraps", cell->header, cell->text, cell->remark);
	for (size_t i = 0; i < report->view.nr_columns; i++) {
		struct view_column column = report->view.columns[i];
		const struct stack *stack = column_stack(&report->view, column, group);

		if (stack && column.role)
			html_put(page, "<br><small>$</small>", column_name(column));
		if (stack)
			html_stack(page, stack);
	}
	html_put(page, "\n");
	arena_reset(page->arena);
}

static void put_table(struct page *page, const char *id, const char *title,
		      const struct report *report)
{
	size_t nr = page_limit(page, report->groups.nr, USUAL_ROWS), shown = 0;

	html_put(page, "<section id=$>\n<h2>$</h2>\n", id, title);
	if (nr)
		put_header(page, report);
	for (size_t i = 0; i < report->groups.nr; i++) {
		if (i >= nr && !html_is_linked(page, report->groups.all[i]))
			continue;
		put_row(page, report, report->groups.all[i]);
		shown++;
	}
	html_put(page, nr ? "</table>\n" : "<p class=empty>None.\n");
	html_not_shown(page, shown, report->groups.nr, "more row");
	html_caveats(page, report, "row");
	html_put(page, "</section>\n");
}

static bool same_view(const struct view *a, const struct view *b)
{
	return a->measure == b->measure && a->waits == b->waits && a->sort == b->sort &&
	       a->nr_columns == b->nr_columns &&
	       !memcmp(a->columns, b->columns, a->nr_columns * sizeof(*a->columns));
}

static const char *title_of(struct arena *arena, const struct view *view)
{
	const char *title = view_measure(view)->title;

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
		const char *id, *title, *title_for_sleeps;
	} usual[] = {
		{ OVERVIEW_LOCKS, "locks", "Top locks", "Top objects" },
		{ OVERVIEW_HOLDERS, "holder-threads", "Top holders", "Top wakers" },
		{ OVERVIEW_HOLDER_CGROUPS, "holder-cgroups", "Top holders by name and workload",
		  "Top wakers by name and workload" },
		{ OVERVIEW_PROCESSES, "processes", "Top waiting processes", "Top blocked processes" },
		{ OVERVIEW_SLEEPS, "blocked-time", NULL, "Blocked sleeps by cause and device" },
	};
	bool answered = false;

	for (size_t i = 0; i < ARRAY_SIZE(usual); i++) {
		const struct report *report = page_part(page, usual[i].part);

		if (!usual[i].title && !report->groups.nr)
			continue;
		put_table(page, usual[i].id, report->view.waits == VIEW_SLEEPS ?
			  usual[i].title_for_sleeps : usual[i].title, report);
		answered |= same_view(&report->view, &page->report->view);
	}
	if (!answered)
		put_table(page, "asked", title_of(page->arena, &page->report->view), page->report);
}
