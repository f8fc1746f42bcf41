// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "lockmod_kinds.h"
#include "model/stats.h"
#include "perf/tally.h"

#define MAX_ENTRIES 8192

#define keep(tally, object) arena_memdup(&(tally)->index.arena, object, sizeof(*(object)))

static struct holder holder_of(struct tally *tally, enum lockmod_type type, const struct hold *hold)
{
	struct holder holder = { .reason = hold ? hold->reason : LOCKMOD_REASON_NO_OWNER };

	if (lockmod_type_is(type, LOCKMOD_HAS_OWNER))
		holder.reason = LOCKMOD_REASON_UNKNOWN;
	if (holder.reason == LOCKMOD_REASON_TASK) {
		holder.task = keep(tally, &hold->party.thread);
		holder.process = keep(tally, &hold->party.process);
	}
	if (holder.task || holder.reason == LOCKMOD_REASON_INTERRUPT) {
		holder.evidence = LOCKMOD_EVIDENCE_QUEUE;
		holder.site = hold->party.stack;
		holder.sched.state = LOCKMOD_RUN_RUNNING;
	}
	return holder;
}

static struct subject subject_of(struct tally *tally, const struct open_wait *wait,
				 const struct hold *hold)
{
	struct lock lock = { wait->lock ?: 1, wait->lock, names_lock(tally->names, wait->lock) };

	return (struct subject){
		.type = wait->type,
		.stack = wait->party.stack,
		.process = keep(tally, &wait->party.process),
		.thread = keep(tally, &wait->party.thread),
		.lock = keep(tally, &lock),
		.cpu = wait->party.cpu,
		.holder = holder_of(tally, wait->type, hold),
	};
}

static void put_party(uint64_t *key, const struct party *party)
{
	key[0] = party->versions[0];
	key[1] = party->versions[1];
	key[2] = party->process.cgroup_id;
	key[3] = (uintptr_t)party->stack;
}

/* With a hold, it is a row of blame. */
static struct stats *stats_of(struct tally *tally, const struct open_wait *wait,
			      const struct hold *hold)
{
	uint64_t key[10] = {
		wait->lock, (uint64_t)wait->party.cpu << 32 | wait->type << 16 | (hold ? hold->reason + 1 : 0)
	};
	size_t *number;

	put_party(key + 2, &wait->party);
	if (hold)
		put_party(key + 6, &hold->party);
	number = map_value(&tally->index, key, sizeof(key), sizeof(*number));
	if (!*number) {
		*array_push(tally->rows, tally->nr_rows) = (struct row){
			.kind = hold ? LOCKMOD_ROW_BLAME : LOCKMOD_ROW_FULL,
			.subject = subject_of(tally, wait, hold),
			.stats.min = UINT64_MAX,
		};
		*number = tally->nr_rows;
	}
	return &tally->rows[*number - 1].stats;
}

static struct wait wait_until(struct tally *tally, const struct open_wait *wait,
			      const struct hold *hold, uint64_t end)
{
	end = max_u64(end, wait->start);
	return (struct wait){
		.subject = subject_of(tally, wait, hold),
		.start = wait->start,
		.end = end,
		.wall = add_sat(end, tally->wall_offset),
	};
}

void tally_ended(struct tally *tally, const struct open_wait *wait, uint64_t end, bool aborted)
{
	struct stats *stats = stats_of(tally, wait, NULL);
	uint64_t time = sub_sat(end, wait->start);
	struct wait *stall;

	stats->count++;
	stats->time = add_sat(stats->time, time);
	stats->min = min_u64(stats->min, time);
	stats->max = max_u64(stats->max, time);
	stats->spin = add_sat(stats->spin, min_u64(wait->spin, time));
	stats->aborted += aborted;
	stats->buckets[bucket_of(time)]++;
	if (time < STALL_MIN)
		return;
	stall = array_push(tally->waits, tally->nr_waits);
	*stall = wait_until(tally, wait, &wait->main_hold, end);
	stall->ended = true;
	stall->serial = ++tally->last_serial;
	stall->holder_time = min_u64(wait->main_time, time);
	stall->aborted = aborted;
}

void tally_blame(struct tally *tally, const struct open_wait *wait, const struct hold *hold,
		 const struct stats *stats)
{
	stats_add(stats_of(tally, wait, hold), stats);
}

void tally_open(struct tally *tally, const struct open_wait *wait, const struct hold *hold,
		uint64_t now)
{
	*array_push(tally->waits, tally->nr_waits) = wait_until(tally, wait, hold, now);
}

bool tally_is_full(const struct tally *tally)
{
	return tally->nr_rows + tally->nr_waits >= MAX_ENTRIES;
}

void tally_reset(struct tally *tally)
{
	map_clear(&tally->index);
	tally->nr_rows = 0;
	tally->nr_waits = 0;
	memset(tally->counters, 0, sizeof(tally->counters));
}

void tally_free(struct tally *tally)
{
	map_free(&tally->index);
	free(tally->rows);
	free(tally->waits);
}
