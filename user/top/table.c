// SPDX-License-Identifier: GPL-2.0
/* The groups of a report, as rows of rates. */
#include "model/label.h"
#include "model/names.h"
#include "prose/table.h"
#include "report/keys.h"
#include "top/top.h"

/* The columns that a screen needs for each figure after the third, and for a long bar. */
#define WIDTH_FOR_AVG	100
#define WIDTH_FOR_P99	110
#define WIDTH_FOR_BAR	130

struct layout {
	enum field_id fields[NR_FIELDS];
	size_t nr;
	int bar;
	int lead;			/* of the type or pid before the name */
};

struct view table_view(const struct top *top, enum key key, enum lockmod_measure measure)
{
	struct view view = view_part(&(struct view){ .measure = measure }, top->base);

	view_add_key(&view, key);
	return view;
}

/* The sorted column is always there: on a narrow screen, instead of max. */
static void choose_fields(struct layout *layout, const struct view *view, int width)
{
	bool sorted_by_sum = view->sort == FIELD_CONTENDED || view->sort == FIELD_WAIT_TOTAL ||
			     view->sort == FIELD_SHARE;
	bool shown[NR_FIELDS] = {
		[FIELD_CONTENDED] = true,
		[FIELD_WAIT_TOTAL] = true,
		[FIELD_WAIT_MAX] = width >= WIDTH_FOR_AVG || sorted_by_sum,
		[FIELD_AVG_WAIT] = width >= WIDTH_FOR_AVG,
		[FIELD_P99] = width >= WIDTH_FOR_P99 && view_has_field(view, FIELD_P99),
	};

	for (enum field_id field = 0; field < NR_FIELDS; field++)
		if (field != FIELD_SHARE && (shown[field] || field == view->sort))
			layout->fields[layout->nr++] = field;
	layout->bar = width >= WIDTH_FOR_BAR ? 20 : 8;
}

/* The view's last cell, after the one before it if there is one. NULL is the header. */
static const char *name_of(struct arena *arena, const struct view *view, const struct group *group,
			   const char **lead)
{
	const struct cell *last;
	struct cells cells;

	cells_of(&cells, arena, view, group, false);
	last = &cells.cell[cells.nr - 1];
	*lead = cells.nr > 1 ? cells.cell[0].text : "";
	if (!view_has_key(view, KEY_LOCK)) {
		if (!group && view_is_of_holders(view))
			return view->waits == VIEW_SLEEPS ? "waker" : "holder";
		return arena_printf(arena, "%s%s", last->text, last->remark);
	}

	/* An address says the least, so it goes where a narrow screen cuts. */
	*lead = group ? type_family(group->type) : "type";
	if (!group)
		return "lock";
	if (*last->text)
		return arena_printf(arena, "%s%s%s", last->text, object_phrase(arena, group->lock),
				    group_lock_mark(group));
	if (!group->top_caller)
		return cells.cell[0].text;
	return arena_printf(arena, "in %s%s, at %s", symbol_label(arena, group->top_caller),
			    group_lock_mark(group), cells.cell[0].text);
}

const char *group_title(struct arena *arena, const struct view *view, const struct group *group)
{
	const char *lead, *name = name_of(arena, view, group, &lead);

	if (view_has_key(view, KEY_THREAD))
		return group->party->thread ? task_label(arena, group->party->thread) : name;
	return arena_printf(arena, "%s%s%s", lead, *lead ? " " : "", name);
}

static const char *column_title(struct arena *arena, const struct view *view, enum field_id field)
{
	return arena_printf(arena, "%s%s", field == view->sort ? "*" : "", fields[field].short_header);
}

/* NULL is the header. */
static const char *row_text(struct arena *arena, const struct report *report, uint64_t time,
			    const struct layout *layout, const struct group *group, int width)
{
	const struct view *view = &report->view;
	const char *text = "", *lead, *name = name_of(arena, view, group, &lead);
	double share = group ? report_share(report, &group->stats) : 0;

	for (size_t i = 0; i < layout->nr; i++) {
		enum field_id field = layout->fields[i];
		double value = group ? report_figure(report, field, &group->stats, time) : 0;

		text = arena_printf(arena, "%s%*s", text, i ? 10 : 8,
				    group ? figure_text(arena, field, value) :
					    column_title(arena, view, field));
	}
	text = arena_printf(arena, "%s %6s %s %*s%s", text,
			    group ? figure_text(arena, FIELD_SHARE, share) :
				    column_title(arena, view, FIELD_SHARE),
			    bar_text(arena, share, layout->bar),
			    view_has_key(view, KEY_THREAD) ? layout->lead : -layout->lead, lead,
			    *lead ? " " : "");
	name = safe_text(arena, name);
	/* Paths differ at their ends. */
	if (view_has_key(view, KEY_CGROUP))
		name = fit_tail(arena, name, width - text_width(text));
	return arena_printf(arena, "%s%s", text, name);
}

void table_page(struct top *top, const struct report *report, uint64_t time)
{
	const struct view *view = &report->view;
	struct page *page = &top->page;
	struct layout layout = {};
	scoped_arena scratch = {};
	const char *lead;

	choose_fields(&layout, view, page->width);
	for (size_t i = 0; i <= report->groups.nr; i++) {
		name_of(&scratch, view, i ? report->groups.all[i - 1] : NULL, &lead);
		layout.lead = max_u64(layout.lead, strlen(lead));
		arena_reset(&scratch);
	}
	page->header = row_text(&page->arena, report, time, &layout, NULL, page->width);

	pointers_for_each(group, report->groups.all, report->groups.nr) {
		const char *title, *text;
		struct page_line *line;

		arena_reset(&scratch);
		title = group_title(&scratch, view, group);
		if (!matches_search(top, title))
			continue;
		text = row_text(&scratch, report, time, &layout, group, page->width);
		line = page_add(page, STYLE_PLAIN, arena_strdup(&page->arena, text));
		line->title = arena_strdup(&page->arena, title);
		line->key.size = group->key.size;
		line->key.bytes = arena_memdup(&page->arena, group->key.bytes, group->key.size);
	}
	if (!page->nr)
		page_say(page, STYLE_PLAIN, "%s", report->groups.nr ? "No row passes the filter." :
			 view_measure(view)->none);
}
