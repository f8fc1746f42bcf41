// SPDX-License-Identifier: GPL-2.0
/*
 * No reference to a disk is held: the last one to be dropped calls into the driver, which may
 * be gone by then. So a slot's pointer is a guess each time. A block device is freed a grace
 * period after it has left the driver core's list, and so one that is on it can be read.
 */
#include <linux/blkdev.h>
#include <linux/hash.h>
#include <linux/part_stat.h>

#include "lib/object.h"
#include "lib/peek.h"
#include "store/disks.h"
#include "store/table.h"

#define SLOT_BITS	10
#define WAYS		16
/* A reader can drain far more often than a disk's statistics mean anything. */
#define MIN_INTERVAL_NS	(100 * NSEC_PER_MSEC)
/* A disk that is idle gives its slot up after so many looks. */
#define MAX_IDLE	60

struct totals {
	u64 diskseq, requests, latency;
	unsigned long ticks;
	bool in_flight;
};

/* The probes only fill empty slots, and the drain does the rest. */
static struct block_device *slots[BIT(SLOT_BITS)];
static struct watched {
	struct totals last;
	unsigned int idle;
} watched[BIT(SLOT_BITS)];
static u64 last_look;
/* block_class, which is not exported. */
static const void *disk_class;

/* The first slot that has @bdev, or else the first empty one, or else NULL. */
static struct block_device **slot_of(struct block_device *bdev)
{
	struct block_device **slot, **empty = NULL;
	unsigned int i;

	for (i = 0; i < WAYS; i++) {
		slot = &slots[hash_ptr(bdev, SLOT_BITS) ^ i];
		if (READ_ONCE(*slot) == bdev)
			return slot;
		if (!empty && !READ_ONCE(*slot))
			empty = slot;
	}
	return empty;
}

void lm_disks_watch(struct gendisk *disk)
{
	struct block_device **slot = slot_of(disk->part0);

	if (!slot || READ_ONCE(*slot))
		return;
	WRITE_ONCE(disk_class, disk_to_dev(disk)->class);
	/* Orders the class, for live_disk(). */
	cmpxchg_release(slot, NULL, disk->part0);
}

/* In an RCU section, to whose end the answer holds. */
static struct gendisk *live_disk(struct block_device *bdev)
{
	struct list_head *node = &bdev->bd_device.kobj.entry;
	struct gendisk *disk;

	/* The first try fails if the next device on the list is just coming or going. */
	if (!lm_is_linked(node) && !lm_is_linked(node))
		return NULL;
	return lm_points_at(&bdev->bd_device.class, READ_ONCE(disk_class)) && LM_PEEK(disk, bdev->bd_disk) &&
	       lm_points_at(&disk->part0, bdev) ? disk : NULL;
}

/* The counters change under this, as they do under /proc/diskstats. */
static void __no_kcsan read_totals(struct totals *totals, struct gendisk *disk)
{
	static const u8 groups[] = { STAT_READ, STAT_WRITE, STAT_DISCARD };
	struct block_device *part;
	unsigned long index;
	unsigned int cpu, i;
	long in_flight = 0;

	*totals = (struct totals){ .diskseq = disk->diskseq };
	for_each_possible_cpu(cpu) {
		struct disk_stats *stats = per_cpu_ptr(disk->part0->bd_stats, cpu);

		for (i = 0; i < ARRAY_SIZE(groups); i++) {
			totals->requests += stats->ios[groups[i]];
			totals->latency += stats->nsecs[groups[i]];
		}
		totals->ticks += stats->io_ticks;
	}
	/* This alone is not added to the whole disk's. */
	xa_for_each(&disk->part_tbl, index, part)
		for_each_possible_cpu(cpu)
			in_flight += part_stat_local_read_cpu(part, in_flight[READ], cpu) +
				     part_stat_local_read_cpu(part, in_flight[WRITE], cpu);
	totals->in_flight = in_flight > 0;
}

/* In a DISK row, spin is the busy time, and samples the part of the time that went unanswered. */
static bool add_row(struct lm_table *table, struct gendisk *disk, const struct totals *last,
		    const struct totals *now, u64 interval)
{
	struct lm_tally tally = { .stats = LM_STATS_EMPTY };
	struct lm_stats *stats = &tally.stats;
	struct lm_object object = {};
	struct lm_key key = { .lock = disk->part0->bd_dev, .object = &object };

	if (now->diskseq != last->diskseq || now->requests < last->requests || now->latency < last->latency)
		return false;
	stats->count = now->requests - last->requests;
	stats->time = now->latency - last->latency;
	stats->spin = min_t(u64, (u64)(now->ticks - last->ticks) * TICK_NSEC, interval);
	if (stats->count) {
		stats->min = div64_u64(stats->time, stats->count);
		stats->max = stats->min;
	} else if (last->in_flight && now->in_flight) {
		stats->spin = interval;
		stats->samples = interval;
		stats->time += interval;
	} else {
		return false;
	}
	lm_object_name_disk(&object, disk, LM_CLASS_DISK);
	lm_table_add(table, LOCKMOD_ROW_DISK, &key, &tally, 0);
	return true;
}

static void look_at(struct lm_table *table, unsigned int slot, u64 interval)
{
	struct block_device *bdev = smp_load_acquire(&slots[slot]);	/* see lm_disks_watch() */
	struct watched *state = &watched[slot];
	struct totals now = {};
	struct gendisk *disk;

	rcu_read_lock();
	/* A probe that raced with the freeing of a slot can have given a disk a second one. */
	disk = slot_of(bdev) == &slots[slot] ? live_disk(bdev) : NULL;
	if (disk)
		read_totals(&now, disk);
	if (disk && (add_row(table, disk, &state->last, &now, interval) || now.in_flight))
		state->idle = 0;
	rcu_read_unlock();

	state->last = now;
	if (!disk || state->idle++ > MAX_IDLE) {
		*state = (struct watched){};
		WRITE_ONCE(slots[slot], NULL);
	}
}

void lm_disks_collect(struct lm_table *table)
{
	u64 now = ktime_get_ns();
	unsigned int slot;

	if (now - last_look < MIN_INTERVAL_NS)
		return;
	for (slot = 0; slot < ARRAY_SIZE(slots); slot++) {
		if (!READ_ONCE(slots[slot]))
			continue;
		look_at(table, slot, now - last_look);
		cond_resched();
	}
	last_look = now;
}
