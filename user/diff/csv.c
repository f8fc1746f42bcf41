// SPDX-License-Identifier: GPL-2.0
/* A comparison as CSV. */
#include "diff/comparison.h"
#include "format/csv.h"

static bool has_family(const struct view *view)
{
	return !view_has_key(view, KEY_TYPE);
}

static void print_header(struct printer *printer, const struct view *view)
{
	csv_begin(printer, "# output: ");
	for (size_t i = 0; i < printer->nr_fields; i++) {
		const struct field_info *info = &fields[printer->fields[i]];
		const char *name = arena_printf(&printer->scratch, "%s%s", info->name,
						info->rate ? " per s" : "");

		fprintf(csv_cell(printer), "old %s", name);
		fprintf(csv_cell(printer), "new %s", name);
		fprintf(csv_cell(printer), "change %s", name);
	}
	csv_word(printer, "status");
	for (size_t i = 0; i < view->nr_columns; i++)
		csv_word(printer, diff_header(view->columns[i]));
	if (has_family(view))
		csv_word(printer, "family");
	if (view_has_key(view, KEY_STACK))
		csv_word(printer, "stacktrace");
	csv_end(printer);
}

static void put_stack(struct printer *printer, const struct match *match)
{
	struct buffer stack __cleanup(buffer_free) = {};

	for (size_t i = 0; i < match->nr_frames; i++) {
		buffer_puts(&stack, i ? ": " : "");
		buffer_puts(&stack, match->stack[i]);
	}
	buffer_putc(&stack, '\0');
	csv_name(printer, stack.data);
}

static void print_match(struct printer *printer, const struct comparison *comparison,
			const struct match *match)
{
	const struct view *view = comparison->view;

	csv_begin(printer, "");
	for (size_t i = 0; i < printer->nr_fields; i++) {
		enum field_id field = printer->fields[i];

		for (int side = 0; side <= CHANGE; side++) {
			double value = match_figure(comparison, match, side, field);

			/* In the contention report's units: nanoseconds, waits and percent. */
			if (!match_knows(match, side, field))
				csv_word(printer, "");
			else if (fields[field].unit == UNIT_SHARE)
				fprintf(csv_cell(printer), "%.2f", 100 * value);
			else
				fprintf(csv_cell(printer), fields[field].rate ? "%f" : "%.0f", value);
		}
	}
	csv_word(printer, match_status(comparison, match));
	for (size_t i = 0; i < view->nr_columns; i++)
		csv_name(printer, match->names[i]);
	if (has_family(view))
		csv_word(printer, match->family ?: "");
	if (view_has_key(view, KEY_STACK))
		put_stack(printer, match);
	csv_end(printer);
}

void diff_csv(struct printer *printer, const struct comparison *comparison)
{
	struct arena *arena = &printer->scratch;

	if (!printer->quiet)
		print_header(printer, comparison->view);
	for (size_t i = 0; i < printer_limit(printer, comparison->nr); i++)
		print_match(printer, comparison, comparison->matches[i]);
	if (printer->quiet)
		return;
	csv_comment(printer, "", diff_sentence(arena, comparison));
	for (int side = 0; side < NR_SIDES; side++) {
		const char *label = arena_printf(arena, "%s: ", side_names[side]);

		csv_comment(printer, label, side_sentence(arena, comparison, side));
		for_each_note(line, side_notes(arena, comparison, side))
			csv_comment(printer, label, line);
	}
}
