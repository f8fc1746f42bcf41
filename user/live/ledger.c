// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "live/client.h"
#include "model/stats.h"

static void catch_up(struct ledger *ledger, const struct status *status)
{
	ledger->cursor = status->last;
	ledger->end = status->end;
	ledger->has_hole = false;
	memcpy(ledger->totals, status->totals, sizeof(ledger->totals));
	memcpy(ledger->counters, status->counters, sizeof(ledger->counters));
}

void ledger_open(struct ledger *ledger, const struct status *status, bool from_load)
{
	*ledger = (struct ledger){ .end = status->start };
	if (!from_load)
		catch_up(ledger, status);
}

static void widen_hole(struct ledger *ledger, uint64_t end)
{
	if (!ledger->has_hole)
		ledger->hole = (struct window){ .start = ledger->end, .rows = ledger->rows };
	ledger->has_hole = true;
	ledger->hole.end = max_u64(end, ledger->hole.start);
}

void ledger_add(struct ledger *ledger, const struct window *window)
{
	if (window->first > ledger->cursor + 1)
		widen_hole(ledger, window->start);
	ledger->cursor = window->last;
	ledger->end = window->end;
	for (int i = 0; i < LOCKMOD_NR_COUNTERS; i++)
		ledger->counters[i] += window->counters[i];
	array_for_each(row, window->rows, window->nr_rows)
		if (lockmod_row_is_primary(row->kind))
			stats_add(&ledger->totals[row->subject.type], &row->stats);
}

/* The extremes cannot be subtracted, so they are the tightest bounds that are known. */
static struct stats difference(const struct stats *all, const struct stats *known)
{
	struct stats rest = {
		.count = sub_sat(all->count, known->count),
		.time = sub_sat(all->time, known->time),
		.spin = sub_sat(all->spin, known->spin),
		.aborted = sub_sat(all->aborted, known->aborted),
		.min = UINT64_MAX,
	};
	uint64_t mean = rest.time / (rest.count ?: 1);

	for (int i = 0; i < LOCKMOD_NR_BUCKETS; i++) {
		rest.buckets[i] = sub_sat(all->buckets[i], known->buckets[i]);
		if (rest.buckets[i]) {
			rest.min = min_u64(rest.min, max_u64(bucket_start(i), all->min));
			rest.max = min_u64(bucket_end(i) - 1, min_u64(all->max, rest.time));
		}
	}
	rest.min = min_u64(rest.min, mean);
	rest.max = max_u64(rest.max, mean);
	return rest;
}

const struct window *ledger_finish(struct ledger *ledger, const struct status *status)
{
	struct window *hole = &ledger->hole;

	if (status->last > ledger->cursor)
		widen_hole(ledger, status->end);
	if (!ledger->has_hole) {
		catch_up(ledger, status);
		return NULL;
	}

	hole->wall = status_wall_at(status, hole->end);
	for (int i = 0; i < LOCKMOD_NR_COUNTERS; i++)
		hole->counters[i] = sub_sat(status->counters[i], ledger->counters[i]);
	for (int type = 0; type < LOCKMOD_NR_TYPES; type++) {
		struct row row = {
			.subject.type = type,
			.stats = difference(&status->totals[type], &ledger->totals[type]),
		};

		for (row.kind = 0; row.stats.count && row.kind < LOCKMOD_NR_ROW_KINDS; row.kind++)
			if (lockmod_rows[row.kind].measure == LOCKMOD_MEASURE_WAITS &&
			    !lockmod_rows[row.kind].dimensions)
				ledger->rows[hole->nr_rows++] = row;
	}
	catch_up(ledger, status);
	return hole->nr_rows || hole->counters[LOCKMOD_COUNTER_SEEN] ? hole : NULL;
}
