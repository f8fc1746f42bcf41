// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "model/stats.h"
#include "report/view.h"

const char *const key_names[NR_KEYS] = {
	[KEY_TYPE]	= "type",
	[KEY_CALLER]	= "caller",
	[KEY_STACK]	= "stack",
	[KEY_LOCK]	= "lock",
	[KEY_THREAD]	= "thread",
	[KEY_NSPID]	= "nspid",
	[KEY_PROCESS]	= "process",
	[KEY_COMM]	= "comm",
	[KEY_CGROUP]	= "cgroup",
	[KEY_CPU]	= "cpu",
	[KEY_BLOCKER]	= "blocker",
	[KEY_HOST]	= "host",
};

static const struct {
	unsigned int of_waiter, of_holder;
} key_dimensions[NR_KEYS] = {
	[KEY_CALLER]	= { DIM_STACK, DIM_HOLDER },
	[KEY_STACK]	= { DIM_STACK, DIM_HOLDER },
	[KEY_LOCK]	= { DIM_LOCK, DIM_LOCK },
	[KEY_THREAD]	= { DIM_THREAD, DIM_HOLDER },
	[KEY_NSPID]	= { DIM_THREAD, DIM_HOLDER },
	[KEY_PROCESS]	= { DIM_PROCESS, DIM_HOLDER },
	[KEY_COMM]	= { DIM_THREAD, DIM_HOLDER },
	[KEY_CGROUP]	= { DIM_PROCESS, DIM_PROCESS },
	[KEY_CPU]	= { DIM_CPU, DIM_CPU },
	[KEY_BLOCKER]	= { DIM_HOLDER, DIM_HOLDER },
};

const struct field_info fields[NR_FIELDS] = {
	[FIELD_CONTENDED]	= { "contended", "contended", .unit = UNIT_COUNT },
	[FIELD_WAIT_TOTAL]	= { "wait_total", "total wait", .unit = UNIT_TIME },
	[FIELD_WAIT_MAX]	= { "wait_max", "max wait", .unit = UNIT_TIME },
	[FIELD_WAIT_MIN]	= { "wait_min", "min wait", .unit = UNIT_TIME },
	[FIELD_AVG_WAIT]	= { "avg_wait", "avg wait", .unit = UNIT_TIME },
	[FIELD_P50]		= { "p50", "p50", UNIT_TIME, true, 50 },
	[FIELD_P90]		= { "p90", "p90", UNIT_TIME, true, 90 },
	[FIELD_P99]		= { "p99", "p99", UNIT_TIME, true, 99 },
	[FIELD_SHARE]		= { "share", "share", .unit = UNIT_SHARE },
	[FIELD_SPIN]		= { "spin", "spin", UNIT_TIME, .waits_only = true },
	[FIELD_ABORTED]		= { "aborted", "aborted", UNIT_COUNT, .waits_only = true },
};

int key_parse(const char *name)
{
	for (int key = 0; key < NR_KEYS; key++)
		if (!strcmp(name, key_names[key]))
			return key;
	return -1;
}

int field_parse(const char *name)
{
	for (int field = 0; field < NR_FIELDS; field++)
		if (!strcmp(name, fields[field].name))
			return field;
	return -1;
}

bool view_has_key(const struct view *view, enum key key)
{
	for (size_t i = 0; i < view->nr_keys; i++)
		if (view->keys[i] == key)
			return true;
	return false;
}

void view_add_key(struct view *view, enum key key)
{
	if (key == KEY_CALLER || key == KEY_STACK)
		view_add_key(view, KEY_TYPE);
	for (size_t i = 0; i < view->nr_keys; i++)
		if (key == KEY_STACK && view->keys[i] == KEY_CALLER)
			view->keys[i] = KEY_STACK;
	if (!view_has_key(view, key) && !(key == KEY_CALLER && view_has_key(view, KEY_STACK)))
		view->keys[view->nr_keys++] = key;
}

unsigned int view_dimensions(const struct view *view)
{
	unsigned int dimensions = 0;

	for (size_t i = 0; i < view->nr_keys; i++)
		dimensions |= view->holders ? key_dimensions[view->keys[i]].of_holder :
					      key_dimensions[view->keys[i]].of_waiter;
	return dimensions;
}

bool field_is_rate(enum field field)
{
	return field == FIELD_CONTENDED || field == FIELD_WAIT_TOTAL || field == FIELD_SPIN ||
	       field == FIELD_ABORTED;
}

/*
 * Blame counts a waiter only in the window and row where it was first seen behind the holder.
 * Its time is of at least as many as it takes to make that up.
 */
static uint64_t mean_of(const struct stats *stats)
{
	uint64_t count = stats->count ?: 1;

	if (stats->samples && stats->time && stats->max)
		count = max_u64(count, (stats->time - 1) / stats->max + 1);
	return stats->time / count;
}

uint64_t field_value(enum field field, const struct stats *stats)
{
	switch (field) {
	case FIELD_CONTENDED:
		/* Blame can fall on a waiter that was first counted in an earlier window. */
		return stats->count ?: !!stats->time;
	case FIELD_WAIT_TOTAL:
	case FIELD_SHARE:
		return stats->time;
	case FIELD_WAIT_MAX:
		/* A stretch behind one holder can be split among rows. */
		return min_u64(stats->max, stats->time);
	case FIELD_WAIT_MIN:
		return min_u64(stats->min, mean_of(stats));
	case FIELD_AVG_WAIT:
		return mean_of(stats);
	case FIELD_SPIN:
		return stats->spin;
	case FIELD_ABORTED:
		return stats->aborted;
	default:
		return stats_percentile(stats, fields[field].percentile);
	}
}
