// SPDX-License-Identifier: GPL-2.0
/* The contention report as text. The table is laid out as perf's. */
#include <inttypes.h>

#include "format/text.h"
#include "model/stats.h"
#include "prose/table.h"
#include "prose/waits.h"
#include "report/keys.h"
#include "util/escape.h"
#include "util/units.h"

#define MAX_PADDING	48
#define BAR_WIDTH	40
#define MAX_OPEN_LOCKS	10

static const char *cell_text(struct arena *arena, const struct cell *cell)
{
	return escape_copy(arena, arena_printf(arena, "%s%s", cell->text, cell->remark));
}

/* A name needs padding only if another column follows it. */
static void find_widths(struct printer *printer, const struct report *report, size_t nr, int *widths)
{
	struct cells cells;

	for (size_t row = 0; row <= nr; row++) {
		cells_of(&cells, &printer->scratch, &report->view,
			 row ? report->groups.all[row - 1] : NULL, false);
		for (size_t i = 0; i + 1 < cells.nr; i++) {
			int width = utf8_count(cell_text(&printer->scratch, &cells.cell[i]));

			widths[i] = max_u64(widths[i], min_u64(width, MAX_PADDING));
		}
		arena_reset(&printer->scratch);
	}
}

/* A NULL @group is the header. */
static void print_line(struct printer *printer, const struct report *report,
		       const struct group *group, const int *widths)
{
	struct arena *arena = &printer->scratch;
	struct cells cells;

	for (size_t i = 0; i < printer->nr_fields; i++) {
		enum field_id field = printer->fields[i];

		fprintf(printer->out, "%*s ", fields[field].unit == UNIT_TIME ? 12 : 10,
			group ? field_text(arena, report, field, &group->stats) :
				fields[field].header);
	}
	cells_of(&cells, arena, &report->view, group, false);
	for (size_t i = 0; i < cells.nr; i++) {
		const char *text = cell_text(arena, &cells.cell[i]);
		int width = cells.cell[i].width;

		fprintf(printer->out, "%s%*s%*s", i ? "   " : "  ", width, text,
			width ? 0 : (int)sub_sat(widths[i], utf8_count(text)), "");
	}
}

static void print_histogram(struct printer *printer, const struct stats *stats)
{
	static const char bar[BAR_WIDTH + 1] = "########################################";
	struct arena *arena = &printer->scratch;
	int first = LOCKMOD_NR_BUCKETS, last = -1;
	uint64_t most = 0;

	for (int i = 0; i < LOCKMOD_NR_BUCKETS; i++) {
		if (stats->buckets[i]) {
			first = i < first ? i : first;
			last = i;
			most = max_u64(most, stats->buckets[i]);
		}
	}
	for (int i = first; i <= last; i++) {
		int length = (double)stats->buckets[i] / most * (BAR_WIDTH - 1) +
			!!stats->buckets[i];

		fprintf(printer->out, "%10s %s - %12s %10" PRIu64 " |%.*s\n", "",
			duration_cell(arena, bucket_start(i)),
			i + 1 < LOCKMOD_NR_BUCKETS ? duration_cell(arena, bucket_end(i)) : "",
			stats->buckets[i], length, bar);
	}
}

static void print_stacks(struct printer *printer, const struct view *view, const struct group *group)
{
	for (size_t i = 0; i < view->nr_columns; i++) {
		const struct stack *stack = column_stack(view, view->columns[i], group);

		if (stack && view->columns[i].role)
			fprintf(printer->out, "\t\t%s:\n", column_name(view->columns[i]));
		text_stack(printer, "\t\t\t", stack, true);
	}
}

static void print_table(struct printer *printer, const struct report *report, size_t nr,
			bool header)
{
	int widths[MAX_CELLS] = {};

	find_widths(printer, report, nr, widths);
	if (header && !printer->quiet) {
		fputs(printer->colour ? "\033[1m" : "", printer->out);
		print_line(printer, report, NULL, widths);
		fputs(printer->colour ? "\033[m\n\n" : "\n\n", printer->out);
	}
	pointers_for_each(group, report->groups.all, nr) {
		print_line(printer, report, group, widths);
		putc('\n', printer->out);
		print_stacks(printer, &report->view, group);
		if (printer->histogram)
			print_histogram(printer, &group->stats);
		arena_reset(&printer->scratch);
	}
}

static void print_open_waits(struct printer *printer, const struct chains *chains)
{
	struct arena *arena = &printer->scratch;

	if (chains->nr)
		fputs("\nStill waiting, and not in the table (see lockmod-read waiters):\n",
		      printer->out);
	for (size_t i = 0; i < min_u64(chains->nr_queues, MAX_OPEN_LOCKS); i++)
		text_line(printer, 2, "%s", queue_sentence(arena, chains->queues[i]));
	if (chains->nr_queues > MAX_OPEN_LOCKS)
		text_line(printer, 2, "and %s",
			  count_text(arena, chains->nr_queues - MAX_OPEN_LOCKS, "more lock"));
}

static void print_blocked(struct printer *printer, const struct report *report)
{
	size_t nr = report_nr_blocked(report);
	struct arena *arena = &printer->scratch;

	if (nr)
		fputs("\nStill blocked, and not in the table (see lockmod-read waiters):\n",
		      printer->out);
	array_for_each(crowd, report->chains.blocked, min_u64(nr, MAX_OPEN_LOCKS))
		text_line(printer, 2, "%s", blocked_sentence(arena, crowd));
	if (nr > MAX_OPEN_LOCKS)
		text_line(printer, 2, "and those in %s",
			  count_text(arena, nr - MAX_OPEN_LOCKS, "more place"));
}

static void print_failures(struct printer *printer, const uint64_t *counters)
{
	uint64_t task = counters[LOCKMOD_COUNTER_UNMATCHED], stack = counters[LOCKMOD_COUNTER_NO_STACK];
	uint64_t total = counters[LOCKMOD_COUNTER_SEEN], bad = add_sat(task, stack);

	if (!total)
		return;
	fprintf(printer->out,
		"\n=== output for debug ===\n\nbad: %" PRIu64 ", total: %" PRIu64 "\n",
		bad, total);
	fprintf(printer->out, "bad rate: %.2f %%\nhistogram of failure reasons\n",
		100.0 * bad / total);
	fprintf(printer->out, "%11s: %" PRIu64 "\n%11s: %" PRIu64 "\n%11s: 0\n%11s: 0\n",
		"task", task, "stack", stack, "time", "data");
}

static void print_footer(struct printer *printer, const struct report *report)
{
	struct arena *arena = &printer->scratch;

	print_open_waits(printer, &report->chains);
	print_blocked(printer, report);
	putc('\n', printer->out);
	text_line(printer, 0, "%s", span_sentence(arena, report));
	if (report->longest[WAIT_LOCK].nr)
		text_line(printer, 0, "%s",
			  longest_sentence(arena, report->longest[WAIT_LOCK].waits));
	if (report->view.waits != VIEW_LOCKS && report->longest[WAIT_SLEEP].nr)
		text_line(printer, 0, "%s",
			  longest_sentence(arena, report->longest[WAIT_SLEEP].waits));
	for_each_note(line, report_notes(arena, report))
		text_line(printer, 0, "%s", line);
	if (printer->verbose && report->view.waits != VIEW_SLEEPS)
		print_failures(printer, report->counters);
}

void text_contention(struct printer *printer, const struct report *report)
{
	const struct report *first = report->waiters ?: report;

	text_separate(printer);
	print_table(printer, first, printer_limit(printer, first->groups.nr), true);
	if (report->waiters) {
		fprintf(printer->out, "\n=== %s stack trace ===\n\n",
			report->view.waits == VIEW_SLEEPS ? "waker" : "owner");
		print_table(printer, report, printer_limit(printer, report->groups.nr), false);
	}
	if (!printer->quiet)
		print_footer(printer, report);
}
