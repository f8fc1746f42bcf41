// SPDX-License-Identifier: GPL-2.0
/* A comparison as text. */
#include <math.h>

#include "diff/comparison.h"
#include "format/text.h"
#include "model/stats.h"
#include "util/escape.h"
#include "util/units.h"

#define MAX_PADDING 48

static const char *side_text(struct arena *arena, const struct comparison *comparison,
			     const struct match *match, enum side side, enum field_id field)
{
	if (stats_empty(&match->stats[side]))
		return "-";
	return figure_text(arena, field, match_figure(comparison, match, side, field));
}

static const char *ratio_text(struct arena *arena, const struct match *match, double old,
			      double change)
{
	if (stats_empty(&match->stats[OLD]))
		return "new";
	if (stats_empty(&match->stats[NEW]))
		return "gone";
	if (!change || !old)
		return "";
	if (change >= 9 * old)
		return arena_printf(arena, "x%.0f", 1 + change / old);
	return arena_printf(arena, "%+.1f%%", 100 * change / old);
}

static void print_figures(struct printer *printer, const struct comparison *comparison,
			  const struct match *match, enum field_id field)
{
	double change = match_figure(comparison, match, CHANGE, field);
	struct arena *arena = &printer->scratch;
	bool colour = printer->colour && change;

	fprintf(printer->out, "%12s %12s %s%11s %7s%s ",
		side_text(arena, comparison, match, OLD, field),
		side_text(arena, comparison, match, NEW, field),
		!colour ? "" : change > 0 ? "\033[31m" : "\033[32m",
		!match_knows(match, CHANGE, field) ? "-" :
		!change ? "0" : arena_printf(arena, "%c%s", change > 0 ? '+' : '-',
					     figure_text(arena, field, fabs(change))),
		ratio_text(arena, match, match_figure(comparison, match, OLD, field), change),
		colour ? "\033[m" : "");
}

/* A NULL @match is the header. */
static const char *name_text(struct arena *arena, const struct view *view,
			     const struct match *match, size_t column)
{
	bool tells_family = view_has_key(view, KEY_LOCK) ? view->columns[column].key == KEY_LOCK :
							   !column;

	if (!match)
		return diff_header(view->columns[column]);
	if (match->family && tells_family && !view_has_key(view, KEY_TYPE))
		return escape_copy(arena, arena_printf(arena, "%s (%s)", match->names[column],
						       match->family));
	return escape_copy(arena, match->names[column]);
}

static void print_names(struct printer *printer, const struct view *view,
			const struct match *match, const int *widths)
{
	for (size_t i = 0; i < view->nr_columns; i++) {
		const char *text = name_text(&printer->scratch, view, match, i);

		fprintf(printer->out, "  %s%*s", text, (int)sub_sat(widths[i], utf8_count(text)), "");
	}
}

static void print_header(struct printer *printer, const struct view *view, const int *widths)
{
	struct arena *arena = &printer->scratch;

	fputs(printer->colour ? "\n\033[1m" : "\n", printer->out);
	for (size_t i = 0; i < printer->nr_fields; i++) {
		const char *header = fields[printer->fields[i]].short_header;

		fprintf(printer->out, "%12s %12s %11s %7s ", arena_printf(arena, "old %s", header),
			arena_printf(arena, "new %s", header), "change", "");
	}
	print_names(printer, view, NULL, widths);
	fputs(printer->colour ? "\033[m\n\n" : "\n\n", printer->out);
}

static void print_table(struct printer *printer, const struct comparison *comparison, size_t nr)
{
	const struct view *view = comparison->view;
	struct arena *arena = &printer->scratch;
	int widths[MAX_COLUMNS] = {};

	for (size_t row = 0; row <= nr; row++) {
		const struct match *match = row < nr ? comparison->matches[row] : NULL;

		for (size_t i = 0; i + 1 < view->nr_columns; i++) {
			size_t width = utf8_count(name_text(arena, view, match, i));

			widths[i] = max_u64(widths[i], min_u64(width, MAX_PADDING));
		}
		arena_reset(arena);
	}
	if (nr && !printer->quiet)
		print_header(printer, view, widths);
	for (size_t row = 0; row < nr; row++) {
		const struct match *match = comparison->matches[row];

		for (size_t i = 0; i < printer->nr_fields; i++)
			print_figures(printer, comparison, match, printer->fields[i]);
		print_names(printer, view, match, widths);
		putc('\n', printer->out);
		for (size_t i = 0; i < match->nr_frames; i++)
			text_line(printer, 24, "%s", match->stack[i]);
		arena_reset(arena);
	}
}

void diff_text(struct printer *printer, const struct comparison *comparison)
{
	size_t nr = printer_limit(printer, comparison->nr);
	struct arena *arena = &printer->scratch;

	if (!printer->quiet)
		text_headline(printer, diff_sentence(arena, comparison), false);
	print_table(printer, comparison, nr);
	if (printer->quiet)
		return;
	putc('\n', printer->out);
	if (nr < comparison->nr)
		text_line(printer, 0, "%s not shown.",
			  count_text(arena, comparison->nr - nr, "more row"));
	for (int side = 0; side < NR_SIDES; side++) {
		text_line(printer, 0, "%s: %s", side_names[side],
			  side_sentence(arena, comparison, side));
		for_each_note(line, side_notes(arena, comparison, side))
			text_line(printer, 5, "%s", line);
	}
}
