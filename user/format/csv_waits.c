// SPDX-License-Identifier: GPL-2.0
/* Open waits and stalls as CSV. */
#include <inttypes.h>

#include "format/csv.h"
#include "model/label.h"
#include "prose/waits.h"
#include "util/units.h"

static void print_wait_header(struct printer *printer)
{
	static const char *const headers[] = {
		"start", "wait", "status", "type", "address", "symbol", "pid", "comm", "caller",
		"owner pid", "owner", "owner caller", "host", "stacktrace", "owner stacktrace",
	};

	if (printer->quiet || printer->nr_printed)
		return;
	csv_begin(printer, "# output: ");
	for (size_t i = 0; i < ARRAY_SIZE(headers) - (printer->verbose ? 0 : 2); i++)
		csv_word(printer, headers[i]);
	csv_end(printer);
}

static void put_party(struct printer *printer, const struct task *task, const struct stack *stack,
		      enum lockmod_reason reason)
{
	struct arena *arena = &printer->scratch;

	csv_word(printer, task ? arena_printf(arena, "%u", task->tid) : "-1");
	csv_name(printer, task ? task->comm : reason_label(reason));
	csv_name(printer, stack ? caller_label(arena, stack) : "");
}

static void print_wait(struct printer *printer, const struct kept_wait *kept)
{
	const struct subject *subject = &kept->wait.subject;
	const struct stack *holder_stack = subject->holder.stack ?: subject->holder.site;
	struct arena *arena = &printer->scratch;

	csv_begin(printer, "");
	csv_number(printer, span_start_wall(&kept->wait));
	csv_number(printer, span_length(&kept->wait));
	csv_word(printer, kept_status(kept));
	csv_word(printer, kept_type_name(kept));
	fprintf(csv_cell(printer), "%016" PRIx64, subject->lock ? lock_number(subject->lock) : 0);
	csv_name(printer, (is_sleep(&kept->wait) ? kept->kind->words : lock_name(arena, subject->lock)) ?: "");
	put_party(printer, subject->thread, subject->stack, LOCKMOD_REASON_UNKNOWN);
	put_party(printer, subject->holder.task, holder_stack, subject->holder.reason);
	csv_name(printer, kept->origin->host);
	if (printer->verbose) {
		csv_stack(printer, subject->stack);
		csv_stack(printer, holder_stack);
	}
	csv_end(printer);
}

void csv_waiters(struct printer *printer, const struct coverage *coverage,
		 const struct chains *chains)
{
	print_wait_header(printer);
	for (size_t i = 0; i < printer_limit(printer, chains->nr); i++)
		for (size_t j = 0; j < chains->chains[i].nr_waits; j++)
			print_wait(printer, chains->chains[i].waits[j]);
	for (size_t i = 0; printer->blocked && i < printer_limit(printer, chains->nr_blocked); i++)
		for (size_t j = 0; j < chains->blocked[i].nr; j++)
			print_wait(printer, chains->blocked[i].waits[j]);
	printer_note(unlisted_sentence(&printer->scratch, chains, printer->blocked));
	printer_note(omissions_sentence(&printer->scratch, chains->open));
}

void csv_stalls(struct printer *printer, const struct coverage *coverage,
		const struct wait_list *stalls)
{
	size_t last_seen = 0, first_only = 0;

	print_wait_header(printer);
	for (size_t i = 0; i < printer_limit(printer, stalls->nr); i++) {
		const struct wait *stall = &stalls->waits[i].wait;

		print_wait(printer, &stalls->waits[i]);
		first_only += !is_sleep(stall) && stall->subject.holder.task && !stall->holder_time;
		last_seen += !is_sleep(stall) && stall->subject.holder.stack &&
			     !stall->holder_stack_time;
	}
	if (first_only)
		note("in %s, the owner is only the task that had the lock when the wait began",
		     count_text(&printer->scratch, first_only, "stall"));
	if (last_seen)
		note("in %s, the owner caller is only where the holder was last seen",
		     count_text(&printer->scratch, last_seen, "stall"));
	printer_note(dropped_sentence(&printer->scratch, coverage, WAIT_LOCK));
	if (printer->blocked)
		printer_note(dropped_sentence(&printer->scratch, coverage, WAIT_SLEEP));
}

void csv_event(struct printer *printer, const struct kept_wait *wait)
{
	print_wait_header(printer);
	print_wait(printer, wait);
}
