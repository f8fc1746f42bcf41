/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The exact tier: where a CPU counts every wait, in memory that no other CPU writes.
 *
 * A CPU has a fixed number of tallies, which go to the subjects that come first in a window.
 * Those are the frequent ones. Any other wait is spilled: appended to a block that the CPU
 * has taken from a pool. When the pool runs low, only the longer waits are spilled, and the
 * rest are tallied without their lock, then without their thread, and last by type alone.
 *
 * The drain turns tallies and spills into rows. Until then, a wait touches the shared table
 * only to look up what it refers to.
 */
#ifndef LM_TALLY_H
#define LM_TALLY_H

#include "store/table.h"

/* Refs into the shared table of the same half, or 0. */
union lm_refs {
	struct {
		u32 context, object;
	};
	u64 word;
};

/* What a wait is counted for. */
struct lm_subject {
	unsigned long lock;
	union lm_traits traits;
	union lm_refs refs;
};

struct lm_cpu_tally {
	u64 digest;
	struct lm_subject subject;
	struct lm_stats stats;
	u32 buckets[LOCKMOD_NR_BUCKETS];
	unsigned int missing;	/* the dimensions of the subject that its waits do not share */
	struct lm_row *row;	/* in place of a subject, for a measure that is not of locks */
};

struct lm_spill {
	struct lm_subject subject;
	u64 time;
	u64 spin : 63, aborted : 1;
};

#define LM_SPILLS_PER_BLOCK 51

struct lm_spill_block {
	u64 nr;
	struct lm_spill spills[LM_SPILLS_PER_BLOCK];
};

struct lm_spill_pool {
	struct lm_spill_block *blocks;
	unsigned int size;
	atomic_t taken;
} ____cacheline_aligned;

/* It has one writer at a time. */
struct lm_tallies {
	void *base;
	u32 *index;		/* offsets from base, which are never 0 */
	u32 index_mask;
	u32 size, used;		/* in tallies */
	u32 nr_rows;		/* of those that have a row */
	struct lm_table *table;
	struct lm_spill_pool *pool;
	struct lm_spill_block *block;
	u64 nr_spilled, spilled_time;
	u64 spill_ns;		/* once the pool is low, a shorter wait is folded */
};

static __always_inline u32 *lm_tally_entry(struct lm_tallies *tallies, u64 digest)
{
	u32 slot = digest >> 32, *entry;

	/* The index is never more than half full. */
	for (;; slot++) {
		entry = &tallies->index[slot & tallies->index_mask];
		if (unlikely(!*entry) ||
		    likely(((struct lm_cpu_tally *)(tallies->base + *entry))->digest == digest))
			return entry;
	}
}

static __always_inline struct lm_cpu_tally *lm_tally_find(struct lm_tallies *tallies, u64 digest)
{
	return lm_deref(tallies->base, *lm_tally_entry(tallies, digest));
}

static __always_inline void lm_tally_add(struct lm_cpu_tally *tally, u64 time, u64 spin)
{
	lm_stats_add(&tally->stats, time);
	tally->stats.spin += spin;
	tally->buckets[lm_bucket(time)]++;
}

/* Counts one sleep, bio or folio. Returns false unless lm_tallies_count_in() has made it a tally. */
static __always_inline bool lm_tally_count(struct lm_tallies *tallies, u64 digest, u64 amount)
{
	struct lm_cpu_tally *tally = lm_tally_find(tallies, digest);

	if (likely(tally))
		lm_stats_add(&tally->stats, amount);
	return tally;
}

/* Returns NULL unless the present block has room, and may take a wait of @time. */
static __always_inline struct lm_spill *lm_tallies_next_spill(struct lm_tallies *tallies, u64 time)
{
	struct lm_spill_block *block = tallies->block;

	if (!block || block->nr == LM_SPILLS_PER_BLOCK || time < tallies->spill_ns)
		return NULL;
	tallies->nr_spilled++;
	tallies->spilled_time += time;
	return &block->spills[block->nr++];
}

/* Any context. */
void lm_tallies_add_sample(struct lm_tallies *tallies, struct lm_row *row, u64 time, u64 spin,
			   u32 weight);
void lm_tallies_count_in(struct lm_tallies *tallies, u64 digest, struct lm_row *row, u64 amount);
struct lm_cpu_tally *lm_tally_get(struct lm_tallies *tallies, u64 digest,
				  const struct lm_subject *subject);
struct lm_cpu_tally *lm_tally_find_folded(struct lm_tallies *tallies, u64 context, unsigned int type);
void lm_tallies_book(struct lm_tallies *tallies, struct lm_cpu_tally *tally,
		     const struct lm_spill *wait);
struct lm_key lm_subject_key(struct lm_table *table, const struct lm_subject *subject,
			     unsigned int missing);

static inline unsigned int lm_pool_used(struct lm_spill_pool *pool)
{
	return min_t(unsigned int, atomic_read(&pool->taken), pool->size);
}

/* These need the tallies or the pool, and the table, to themselves. @total is the time in all. */
u64 lm_tallies_time(struct lm_tallies *tallies);
void lm_tallies_collect(struct lm_tallies *tallies, u64 total);
u64 lm_pool_time(struct lm_spill_pool *pool);
void lm_pool_collect(struct lm_spill_pool *pool, struct lm_table *table, u64 total);

size_t lm_tallies_memory(size_t size);
void lm_tallies_init(struct lm_tallies *tallies, void *memory, size_t size, struct lm_table *table,
		     struct lm_spill_pool *pool);

#endif
