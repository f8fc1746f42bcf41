// SPDX-License-Identifier: GPL-2.0
/* perf's CSV: nothing is quoted, and a space follows each separator. */
#include <inttypes.h>
#include <string.h>

#include "format/csv.h"
#include "model/label.h"
#include "model/stats.h"
#include "prose/table.h"
#include "prose/waits.h"
#include "report/keys.h"
#include "util/escape.h"

/* A spreadsheet may split at these whatever the separator is, and computes after those. */
#define DELIMITERS	",;\""
#define FORMULA_STARTS	"=+-@ "

void csv_begin(struct printer *printer, const char *prefix)
{
	fputs(prefix, printer->out);
	printer->has_cell = false;
}

void csv_end(struct printer *printer)
{
	putc('\n', printer->out);
	arena_reset(&printer->scratch);
}

FILE *csv_cell(struct printer *printer)
{
	if (printer->has_cell)
		fprintf(printer->out, "%s ", printer->separator);
	printer->has_cell = true;
	return printer->out;
}

void csv_word(struct printer *printer, const char *word)
{
	fputs(word, csv_cell(printer));
}

void csv_number(struct printer *printer, uint64_t number)
{
	fprintf(csv_cell(printer), "%" PRIu64, number);
}

static const char *unsafe(struct printer *printer)
{
	return arena_printf(&printer->scratch, "%s" DELIMITERS, printer->separator);
}

void csv_name(struct printer *printer, const char *name)
{
	FILE *out = csv_cell(printer);

	if (*name && strchr(FORMULA_STARTS, *name))
		fprintf(out, "\\x%02x", *name++);
	put_escaped(out, name, unsafe(printer));
}

void csv_stack(struct printer *printer, const struct stack *stack)
{
	FILE *out = csv_cell(printer);

	for (size_t i = 0; stack && i < stack->nr; i++) {
		const struct symbol *frame = stack->frames[i];

		put_escaped(out, arena_printf(&printer->scratch, "%s%#" PRIx64 " %s",
					      i ? ": " : "", frame->address,
					      symbol_label(&printer->scratch, frame)),
			    unsafe(printer));
	}
}

/* A comment is kept to one cell, or a name in it could begin a formula. */
void csv_comment(struct printer *printer, const char *label, const char *text)
{
	char *cell = arena_alloc(&printer->scratch, strlen(text) + 1), *end = cell;

	for (; *text; text++)
		if (*text == ' ' ||
		    !(strchr(DELIMITERS, *text) || strchr(printer->separator, *text)))
			*end++ = *text;
	fprintf(printer->out, "# %s", label);
	put_escaped(printer->out, cell, "");
	putc('\n', printer->out);
}

static void put_side_stacks(struct printer *printer, const struct view *view,
			    const struct group *group)
{
	for (size_t i = 0; i < view->nr_columns; i++) {
		struct view_column column = view->columns[i];

		if (column.key != KEY_STACK || !column.role)
			continue;
		if (group)
			csv_stack(printer, column_stack(view, column, group));
		else
			fprintf(csv_cell(printer), "%sstacktrace", role_prefixes[column.role]);
	}
}

/* A NULL @group is the header. */
static void print_group(struct printer *printer, const struct report *report,
			const struct group *group)
{
	bool has_stack = view_has_key(&report->view, KEY_STACK);
	struct cells cells;

	csv_begin(printer, group ? "" : "# output: ");
	for (size_t i = 0; i < printer->nr_fields; i++) {
		enum field_id field = printer->fields[i];

		if (!group)
			csv_word(printer, fields[field].header);
		else if (!field_is_known(field, &group->stats))
			csv_word(printer, "");
		else if (fields[field].unit == UNIT_SHARE)
			fprintf(csv_cell(printer), "%.2f",
				100 * report_share(report, &group->stats));
		else
			csv_number(printer, field_value(field, &group->stats));
	}
	cells_of(&cells, &printer->scratch, &report->view, group, true);
	for (size_t i = 0; i < cells.nr; i++)
		(cells.cell[i].width || !group ? csv_word : csv_name)(printer, cells.cell[i].text);

	if (has_stack && group)
		csv_stack(printer, group->party->stack);
	else if (has_stack)
		csv_word(printer, "stacktrace");
	if (printer->source && (has_stack || view_has_key(&report->view, KEY_CALLER)))
		csv_name(printer, !group ? "source" : !group->party->caller ? "" :
				source_label(&printer->scratch, group->party->caller));
	put_side_stacks(printer, &report->view, group);
	csv_end(printer);
}

static void print_histogram(struct printer *printer, const struct stats *stats)
{
	for (int i = 0; i < LOCKMOD_NR_BUCKETS; i++) {
		if (!stats->buckets[i])
			continue;
		csv_begin(printer, "# histogram: ");
		csv_number(printer, bucket_start(i));
		csv_number(printer, bucket_end(i));
		csv_number(printer, stats->buckets[i]);
		csv_end(printer);
	}
}

static void print_groups(struct printer *printer, const struct report *report, size_t nr)
{
	for (size_t i = 0; i < nr; i++) {
		print_group(printer, report, report->groups.all[i]);
		if (printer->histogram)
			print_histogram(printer, &report->groups.all[i]->stats);
	}
}

static void print_failures(struct printer *printer, const uint64_t *counters)
{
	static const char *const names[] = {
		"total", "bad", "bad_task", "bad_stack", "bad_time", "bad_data",
	};
	uint64_t task = counters[LOCKMOD_COUNTER_UNMATCHED], stack = counters[LOCKMOD_COUNTER_NO_STACK];
	uint64_t values[] = { counters[LOCKMOD_COUNTER_SEEN], add_sat(task, stack), task, stack, 0, 0 };

	if (!counters[LOCKMOD_COUNTER_SEEN])
		return;
	csv_begin(printer, "# debug: ");
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		fprintf(csv_cell(printer), "%s=%" PRIu64, names[i], values[i]);
	csv_end(printer);
}

static void print_footer(struct printer *printer, const struct report *report)
{
	struct arena *arena = &printer->scratch;

	for (size_t i = 0; i < report->chains.nr_queues; i++)
		csv_comment(printer, "still waiting: ", queue_sentence(arena, report->chains.queues[i]));
	array_for_each(crowd, report->chains.blocked, report_nr_blocked(report))
		csv_comment(printer, "still blocked: ", blocked_sentence(arena, crowd));
	csv_comment(printer, "", span_sentence(arena, report));
	for_each_note(line, report_notes(arena, report))
		csv_comment(printer, "", line);
	if (printer->verbose && report->view.waits != VIEW_SLEEPS)
		print_failures(printer, report->counters);
}

void csv_contention(struct printer *printer, const struct report *report)
{
	const struct report *first = report->waiters ?: report;

	if (!printer->quiet)
		print_group(printer, first, NULL);
	print_groups(printer, first, printer_limit(printer, first->groups.nr));
	if (report->waiters) {
		fputs("# owner stack trace:\n", printer->out);
		print_groups(printer, report, printer_limit(printer, report->groups.nr));
	}
	if (!printer->quiet)
		print_footer(printer, report);
}
