// SPDX-License-Identifier: GPL-2.0
#include "model/stats.h"
#include "report/view.h"

const char *const role_prefixes[NR_ROLES] = { "", "waiter.", "holder." };

static const struct measure_info measures[] = {
	[LOCKMOD_MEASURE_WAITS] = {
		"waiters", ROLE_WAITER, .title = "Waits by", .total = "Waiting", .per = "Per",
		.none = "No wait ended in this time.", .report = "contention",
	},
	[LOCKMOD_MEASURE_BLAME] = {
		"holders", ROLE_HOLDER, .sampled = true, .title = "Holders by",
		.total = "Waiting behind holders", .per = "Behind holders, per",
		.none = "No holder was seen in this time.", .report = "contention",
		.sampler = "-o samples holders",
	},
	[LOCKMOD_MEASURE_SPINNING] = {
		"spinners", ROLE_WAITER, .sampled = true, .title = "Untraced spinning by",
		.total = "Spinning", .per = "Spinning, per",
		.none = "No spinning was seen in this time.", .report = "spinning",
		.sampler = "spinning samples CPUs",
	},
};

static const struct measure_info sleep_measures[] = {
	[LOCKMOD_MEASURE_WAITS] = {
		"sleepers", ROLE_WAITER, .title = "Blocked sleeps by", .total = "Blocked time",
		.per = "Blocked, per", .none = "No blocked sleep ended in this time.",
		.report = "contention",
	},
	[LOCKMOD_MEASURE_BLAME] = {
		"wakers", ROLE_HOLDER, .title = "Wakers by", .total = "Blocked time",
		.per = "Blocked, per", .none = "No blocked sleep ended in this time.",
		.report = "contention",
	},
};

const struct measure_info *view_measure(const struct view *view)
{
	return &(view->waits == VIEW_SLEEPS ? sleep_measures : measures)[view->measure];
}

const struct field_info fields[NR_FIELDS] = {
	[FIELD_CONTENDED] = { "contended", "contended", "count/s", UNIT_COUNT, true },
	[FIELD_WAIT_TOTAL] = { "wait_total", "total wait", "wait/s", UNIT_TIME, true },
	[FIELD_WAIT_MAX] = { "wait_max", "max wait", "max", UNIT_TIME },
	[FIELD_WAIT_MIN] = { "wait_min", "min wait", "min", UNIT_TIME },
	[FIELD_AVG_WAIT] = { "avg_wait", "avg wait", "avg", UNIT_TIME },
	[FIELD_P50] = { "p50", "p50", "p50", UNIT_TIME, .waits_only = true, .percentile = 50 },
	[FIELD_P90] = { "p90", "p90", "p90", UNIT_TIME, .waits_only = true, .percentile = 90 },
	[FIELD_P99] = { "p99", "p99", "p99", UNIT_TIME, .waits_only = true, .percentile = 99 },
	[FIELD_SHARE] = { "share", "share", "share", UNIT_SHARE },
	[FIELD_SPIN] = { "spin", "spin", "spin/s", UNIT_TIME, true, .waits_only = true },
	[FIELD_ABORTED] = { "aborted", "aborted", "abort/s", UNIT_COUNT, true, .waits_only = true },
	[FIELD_HOLD_AVG] = { "hold_avg", "avg hold", "hold", UNIT_TIME, .of_holds = true },
	[FIELD_HOLD_MAX] = { "hold_max", "max hold", "max hold", UNIT_TIME, .of_holds = true },
};

/*
 * Blame counts a waiter only in the window and row where it was first seen behind the holder,
 * so its count can be too low. There were at least time / max waits.
 */
static uint64_t mean_wait(const struct stats *stats)
{
	uint64_t count = stats->count ?: 1;

	if (stats->samples && stats->time && stats->max)
		count = max_u64(count, (stats->time - 1) / stats->max + 1);
	return stats->time / count;
}

uint64_t field_value(enum field_id field, const struct stats *stats)
{
	uint64_t holds = stats_hold_samples(stats);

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
		return min_u64(stats->min, mean_wait(stats));
	case FIELD_AVG_WAIT:
		return mean_wait(stats);
	case FIELD_SPIN:
		return stats->spin;
	case FIELD_ABORTED:
		return stats->aborted;
	case FIELD_HOLD_AVG:
		/* Each sample's hold is an estimate, which can exceed any that was seen. */
		return holds ? min_u64(stats->hold_time / holds, stats->hold_max ?: UINT64_MAX) : 0;
	case FIELD_HOLD_MAX:
		return stats->hold_max;
	default:
		return stats_percentile(stats, fields[field].percentile);
	}
}

/* Returns nr_columns if there is none. */
static size_t find_column(const struct view *view, enum key key, enum role role)
{
	size_t i = 0;

	while (i < view->nr_columns && (view->columns[i].key != key || view->columns[i].role != role))
		i++;
	return i;
}

bool view_has_key(const struct view *view, enum key key)
{
	return find_column(view, key, ROLE_DEFAULT) < view->nr_columns;
}

/* A stack comes with its caller, so it replaces that column. */
void view_add_column(struct view *view, struct view_column column)
{
	size_t at;

	if (column.key == KEY_CALLER || column.key == KEY_STACK || column.key == KEY_LEAF)
		view_add_key(view, KEY_TYPE);
	if (column.key == KEY_CALLER && find_column(view, KEY_STACK, column.role) < view->nr_columns)
		return;
	at = find_column(view, column.key, column.role);
	if (column.key == KEY_STACK)
		at = min_u64(at, find_column(view, KEY_CALLER, column.role));
	view->columns[at] = column;
	view->nr_columns += at == view->nr_columns;
}

void view_add_key(struct view *view, enum key key)
{
	view_add_column(view, (struct view_column){ key });
}
