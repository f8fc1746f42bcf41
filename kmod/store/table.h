/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A hash table of records, which only grows until it is reset.
 *
 * Records are carved from an arena and then published in an open-addressed index,
 * so looking up and inserting are lock-free and safe in any context. A record that
 * loses a race, or whose row finds no room, stays behind unused.
 *
 * A table starts with the OTHER rows, so that there is always a row to fold into. The probes
 * add the contexts and names of waits, samples add their rows, and the drain adds the rest.
 * Less vital kinds are refused while there is still room, which keeps a flood of threads or
 * locks from taking the space of the callers, and the last of it is for heavy rows, which
 * keeps cheap noise from taking their detail.
 */
#ifndef LM_TABLE_H
#define LM_TABLE_H

#include <linux/atomic.h>
#include <linux/cache.h>
#include <linux/container_of.h>

#include "lib/record.h"
#include "store/hurry.h"

#define LM_TABLE_PROBES		32

struct task_struct;

struct lm_table {
	u64 generation;	/* unique to this table until its next reset: rows stay while it holds */
	void *base;
	u32 *index;
	u32 index_mask;
	u32 size;
	u32 used_when_fresh;
	/* Every CPU reads the line above, so what is written lies apart. */
	atomic_t used ____cacheline_aligned;
	atomic_t used_beside_locks;	/* of that, by the probes on sleeps and disks */
	atomic_t rows[LOCKMOD_NR_ROW_KINDS];
	u32 others[LOCKMOD_NR_ROW_KINDS][LOCKMOD_NR_TYPES];
};

/* What a row is about. Each kind of row takes the parts that it needs. */
struct lm_key {
	unsigned long lock;
	union lm_traits traits;
	const struct lm_stack *stack, *holder_stack, *holder_site;
	const struct lm_thread *thread, *holder;
	const struct lm_object *object;
	/* For each side, either the process, or a task to describe it from if the table lacks it. */
	const struct lm_process *process, *holder_process;
	struct task_struct *task, *holder_task;
	unsigned int missing;	/* the dimensions that are not known */
	struct lm_context *context;	/* for the drain: where the stack and the thread are from */
	bool heavy;
};

/* Sampled waiter-time. */
struct lm_charge {
	u64 time;
	u64 stretch;		/* behind this holder in a row, so far */
	u64 hold, hold_max;	/* how long it keeps the lock: an estimate, and at least */
	unsigned int samples;
	bool first;		/* of its stretch */
};

/* Any context. */
static __always_inline void *lm_table_find(struct lm_table *table, unsigned int kind, u64 digest)
{
	u32 slot = digest >> 32, step = 0;

	do {
		/* Pairs with the cmpxchg in publish(), through the address dependency. */
		u32 ref = READ_ONCE(table->index[slot & table->index_mask]);
		struct lm_rec *rec = table->base + ref;

		if (!ref)
			break;
		if (likely(rec->digest == digest && rec->kind == kind))
			return rec;
		slot += ++step;
	} while (step < LM_TABLE_PROBES);
	return NULL;
}

/* @waiter is the digest of the thread, or failing that of the process. */
static __always_inline u64 lm_context_digest(u64 stack, u64 waiter, u64 holder)
{
	return (stack + waiter) * LM_MIX_A + holder * LM_MIX_B;
}

static inline u32 lm_table_used(struct lm_table *table)
{
	return min_t(u32, atomic_read(&table->used), table->size);
}

/* Whether a reset would change nothing, given that no row holds anything. */
static inline bool lm_table_fresh(struct lm_table *table)
{
	return lm_table_used(table) == table->used_when_fresh;
}

/* The OTHER rows, which every table has, do not count. */
static inline u32 lm_table_limit(struct lm_table *table, unsigned int sixteenths)
{
	return table->size - (table->size - table->used_when_fresh) / 16 * (16 - sixteenths);
}

static inline bool lm_table_has_room(struct lm_table *table, unsigned int sixteenths)
{
	return atomic_read(&table->used) < lm_table_limit(table, sixteenths);
}

/* Past these, the rest of the table is kept for the rows that the drain will add. */
static inline bool lm_table_takes_descriptions(struct lm_table *table)
{
	return lm_table_has_room(table, 5);
}

static inline bool lm_table_takes_parts(struct lm_table *table, bool heavy)
{
	return lm_table_has_room(table, heavy ? 14 : 7);
}

/* Any context. */
u32 lm_table_intern(struct lm_table *table, const void *part);
u32 lm_table_get_context(struct lm_table *table, const struct lm_key *key);
struct lm_row *lm_table_get_shared(struct lm_table *table, unsigned int kind,
				   const struct lm_key *key);
void lm_table_charge(struct lm_table *table, const struct lm_key *key,
		     const struct lm_charge *charge);
void lm_row_charge(struct lm_row *row, const struct lm_charge *charge);
void lm_row_add_shared(struct lm_row *row, const struct lm_stats *stats);
void lm_row_key(void *base, const struct lm_row *row, struct lm_key *key);

/* These need the table to themselves. */
size_t lm_table_memory(size_t size);
void lm_table_init(struct lm_table *table, void *memory, size_t size);
void lm_table_reset(struct lm_table *table);
bool lm_table_empty(struct lm_table *table);
struct lm_rec *lm_table_next(struct lm_table *table, struct lm_rec *rec);
void lm_row_tally(void *base, const struct lm_row *row, struct lm_tally *tally);
bool lm_table_spares_row(struct lm_table *table, u32 rows_to_come, u64 time, u64 total);
void lm_table_add(struct lm_table *table, unsigned int kind, struct lm_key *key,
		  const struct lm_tally *tally, u64 total);
void lm_table_absorb(struct lm_table *table, void *base, const struct lm_row *row, u64 total);
void lm_table_fold(struct lm_table *table, struct lm_row *row, u64 total);

#define lm_table_for_each(rec, table) \
	for (rec = lm_table_next(table, NULL); rec; rec = lm_table_next(table, rec))

/* The row, if @rec is one that holds anything. */
static inline struct lm_row *lm_rec_row(struct lm_rec *rec)
{
	struct lm_row *row = container_of(rec, struct lm_row, rec);

	return lm_rec_is_row(rec) && !lm_stats_empty(&row->stats) ? row : NULL;
}

/* Towards the total that makes a row heavy. Beside sleeps and bytes, no wait for a lock would be. */
static inline u64 lm_rec_time(struct lm_rec *rec)
{
	if (!lm_rec_is_row(rec) || !lockmod_measure_is_of_locks(lockmod_rows[rec->kind].measure))
		return 0;
	return container_of(rec, struct lm_row, rec)->stats.time;
}

#endif
