// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "capture/check.h"
#include "util/macros.h"

enum part {
	STACK		= BIT(0),
	PROCESS		= BIT(1),
	THREAD		= BIT(2),
	LOCK		= BIT(3),
	CPU		= BIT(4),
	HOLDER		= BIT(5),
	HISTOGRAM	= BIT(6),
	SUBJECT		= STACK | PROCESS | THREAD | LOCK | CPU | HOLDER,
};

static const unsigned int kind_parts[LOCKMOD_NR_ROW_KINDS] = {
	[LOCKMOD_ROW_FULL]		= HISTOGRAM | SUBJECT,
	[LOCKMOD_ROW_STACK]		= HISTOGRAM | STACK | PROCESS,
	[LOCKMOD_ROW_THREAD]		= HISTOGRAM | PROCESS | THREAD,
	[LOCKMOD_ROW_LOCK]		= HISTOGRAM | LOCK,
	[LOCKMOD_ROW_STACK_OTHER]	= HISTOGRAM,
	[LOCKMOD_ROW_THREAD_OTHER]	= HISTOGRAM,
	[LOCKMOD_ROW_LOCK_OTHER]	= HISTOGRAM,
	[LOCKMOD_ROW_BLAME]		= SUBJECT,
	[LOCKMOD_ROW_BLAME_HOLDER]	= HOLDER,
};

void row_trim(struct row *row)
{
	unsigned int parts = kind_parts[row->kind];
	struct subject *subject = &row->subject;

	if (!(parts & STACK))
		subject->stack = NULL;
	if (!(parts & PROCESS))
		subject->process = NULL;
	if (!(parts & THREAD))
		subject->thread = NULL;
	if (!(parts & LOCK))
		subject->lock = NULL;
	if (!(parts & CPU))
		subject->cpu = 0;
	if (!(parts & HOLDER))
		subject->holder = (struct holder){};
	if (!(parts & HISTOGRAM))
		memset(row->stats.buckets, 0, sizeof(row->stats.buckets));
}

/* A stack or a lock can always be unknown. */
static const char *check_subject(const struct subject *subject, unsigned int parts)
{
	if ((parts & PROCESS) && !subject->process)
		return "it has no process";
	if ((parts & THREAD) && !subject->thread)
		return "it has no thread";
	if (subject->holder.reason == LOCKMOD_REASON_TASK && !subject->holder.task)
		return "it is behind a task, but has no holder";
	if (subject->cpu > CAPTURE_MAX_CPU)
		return "its CPU is out of range";
	return NULL;
}

static const char *check_stats(const struct stats *stats)
{
	unsigned int first = schema_bucket(stats->min), last = schema_bucket(stats->max);
	uint64_t sum = 0;

	if (!stats->count)
		return "it counts no waits";
	if (stats->min > stats->max || stats->max > stats->time)
		return "its min, max and time are out of order";
	if (stats->spin > stats->time)
		return "it spins for longer than it waits";
	if (stats->aborted > stats->count)
		return "it aborts more waits than it counts";
	for (unsigned int i = 0; i < LOCKMOD_NR_BUCKETS; i++) {
		if (stats->buckets[i] && (i < first || i > last))
			return "its histogram goes beyond its min and max";
		sum = add_sat(sum, stats->buckets[i]);
	}
	return sum == stats->count ? NULL : "its histogram does not add up to its count";
}

/* Blame is booked as it passes, so its max can be longer than its time in one window. */
static const char *check_row(const struct row *row)
{
	unsigned int parts;

	if (row->kind >= LOCKMOD_NR_ROW_KINDS)
		return "its kind is out of range";
	parts = kind_parts[row->kind];
	return check_subject(&row->subject, parts) ?:
	       parts & HISTOGRAM ? check_stats(&row->stats) : NULL;
}

static const char *check_wait(const struct wait *wait)
{
	if (wait->start > wait->end)
		return "it ends before it starts";
	return check_subject(&wait->subject, SUBJECT);
}

static const char *check_symbol(const struct symbol *symbol)
{
	if (symbol->nr_lines > CAPTURE_MAX_LINES)
		return "it has too many lines";
	for (size_t i = 0; i < symbol->nr_lines; i++)
		if (!symbol->lines[i].function || !symbol->lines[i].file)
			return "one of its lines has no function or no file";
	return NULL;
}

const char *check_entry(enum list list, const void *entry)
{
	switch (list) {
	case LIST_SYMBOLS:
		return check_symbol(entry);
	case LIST_ROWS:
		return check_row(entry);
	case LIST_WAITS:
	case LIST_STALLS:
		return check_wait(entry);
	default:
		return NULL;
	}
}

const char *check_window(const struct window *window)
{
	if (window->start > window->end)
		return "it ends before it starts";
	if (window->first > window->last)
		return "its sequence numbers are out of order";
	return NULL;
}
