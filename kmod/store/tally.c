// SPDX-License-Identifier: GPL-2.0
/* A CPU's tallies and spills, and how they become rows. */
#include <linux/log2.h>
#include <linux/sched.h>

#include "store/tally.h"

#define NO_LOCK		(LOCKMOD_DIM_LOCK | LOCKMOD_DIM_CPU | LOCKMOD_DIM_HOLDER)
#define NO_THREAD	(NO_LOCK | LOCKMOD_DIM_THREAD)

/* The sixteenths of the tallies past which one is no longer given to such a subject. */
#define DESCRIBED_SHARE	4
#define OWN_SHARE	14
#define NO_LOCK_SHARE	15

/* Tally 0 is not used, so that an offset of 0 means none. Then comes one for each type. */
#define FIRST_TALLY	(1 + LOCKMOD_NR_TYPES)

static struct lm_cpu_tally *tally_at(struct lm_tallies *tallies, unsigned int n)
{
	return (struct lm_cpu_tally *)tallies->base + n;
}

static void clear(struct lm_cpu_tally *tally, u64 digest, const struct lm_subject *subject,
		  unsigned int missing)
{
	*tally = (struct lm_cpu_tally){ digest, *subject, LM_STATS_EMPTY, .missing = missing };
}

static bool is_full(struct lm_tallies *tallies, unsigned int sixteenths)
{
	return tallies->used - tallies->nr_rows >= (tallies->size - tallies->nr_rows) * sixteenths / 16;
}

/* Makes @entry lead to a new tally, unless @sixteenths of them are in use. */
static struct lm_cpu_tally *add_tally(struct lm_tallies *tallies, u32 *entry, u64 digest,
				      const struct lm_subject *subject, unsigned int missing,
				      unsigned int sixteenths)
{
	struct lm_cpu_tally *tally = tally_at(tallies, FIRST_TALLY + tallies->used);

	if (is_full(tallies, sixteenths))
		return NULL;
	tallies->used++;
	clear(tally, digest, subject, missing);
	*entry = (void *)tally - tallies->base;
	return tally;
}

/* Whether the waits of @subject are described, and so each may need a tally of its own. */
static bool is_described(struct lm_table *table, const struct lm_subject *subject)
{
	const struct lm_context *context = lm_deref(table->base, subject->refs.context);

	return context && !context->brief;
}

/*
 * The tally of @subject, or NULL if there is no room. A lock can change its name under one
 * @digest, and then the old tally keeps what it holds and is never found again.
 */
struct lm_cpu_tally *lm_tally_get(struct lm_tallies *tallies, u64 digest,
				  const struct lm_subject *subject)
{
	u32 *entry = lm_tally_entry(tallies, digest);
	struct lm_cpu_tally *tally = lm_deref(tallies->base, *entry);

	if (tally && tally->subject.refs.word == subject->refs.word &&
	    tally->subject.traits.word == subject->traits.word)
		return tally;
	if (is_full(tallies, OWN_SHARE))
		return NULL;
	/* A storm begins with a burst of described waits, which must leave room for the rest. */
	return add_tally(tallies, entry, digest, subject, 0,
			 is_described(tallies->table, subject) ? DESCRIBED_SHARE : OWN_SHARE);
}

static u64 coarse_digest(u64 key, unsigned int missing, unsigned int type)
{
	return lm_mix(key, missing << BITS_PER_BYTE | type);
}

static struct lm_cpu_tally *get_coarse(struct lm_tallies *tallies, u64 key,
				       const struct lm_subject *subject, unsigned int missing,
				       unsigned int sixteenths)
{
	u64 digest = coarse_digest(key, missing, subject->traits.type);
	u32 *entry = lm_tally_entry(tallies, digest);

	return lm_deref(tallies->base, *entry) ?:
	       add_tally(tallies, entry, digest, subject, missing, sixteenths);
}

/* The tally that keeps the most of @subject, short of its lock. */
static struct lm_cpu_tally *fold(struct lm_tallies *tallies, const struct lm_subject *subject)
{
	const struct lm_context *context = lm_deref(tallies->table->base, subject->refs.context);
	struct lm_cpu_tally *tally = NULL;

	if (context)
		tally = get_coarse(tallies, context->rec.digest, subject, NO_LOCK, NO_LOCK_SHARE) ?:
			get_coarse(tallies, (u64)context->stack << 32 | context->process, subject,
				   NO_THREAD, 16);
	return tally ?: tally_at(tallies, 1 + subject->traits.type);
}

/* If a short wait for a lock that has no tally must be folded, its tally by the digest of its @context. */
struct lm_cpu_tally *lm_tally_find_folded(struct lm_tallies *tallies, u64 context, unsigned int type)
{
	if (!tallies->spill_ns || !is_full(tallies, OWN_SHARE))
		return NULL;
	return lm_tally_find(tallies, coarse_digest(context, NO_LOCK, type));
}

static noinline void take_spill_block(struct lm_tallies *tallies)
{
	struct lm_spill_pool *pool = tallies->pool;
	unsigned int n = lm_pool_used(pool);

	if (n < pool->size)
		n = atomic_fetch_add_relaxed(1, &pool->taken);
	tallies->block = n < pool->size ? &pool->blocks[n] : NULL;
	if (n >= pool->size - pool->size / 8 && !tallies->spill_ns)
		tallies->spill_ns = min(2 * tallies->spilled_time / (tallies->nr_spilled ?: 1) + 1,
					lm_params.stall_ns);
	if (n >= pool->size / 4)
		lm_tables_hurry();
}

/* Returns false if there is no room for a wait of its length. */
static bool spill(struct lm_tallies *tallies, const struct lm_spill *wait)
{
	struct lm_spill *next = lm_tallies_next_spill(tallies, wait->time);

	if (!next && wait->time >= tallies->spill_ns) {
		take_spill_block(tallies);
		next = lm_tallies_next_spill(tallies, wait->time);
	}
	if (next)
		*next = *wait;
	return next;
}

/* Counts one @wait, in its @tally if that is neither NULL nor a folded one. */
void lm_tallies_book(struct lm_tallies *tallies, struct lm_cpu_tally *tally,
		     const struct lm_spill *wait)
{
	if ((!tally || tally->missing) && spill(tallies, wait))
		return;
	tally = tally ?: fold(tallies, &wait->subject);
	lm_tally_add(tally, wait->time, wait->spin);
	tally->stats.aborted += wait->aborted;
}

/* A new tally for @row, or NULL. Most of the room stays for the locks. */
static struct lm_cpu_tally *add_row_tally(struct lm_tallies *tallies, u64 digest, struct lm_row *row)
{
	struct lm_cpu_tally *tally = NULL;

	if (tallies->nr_rows < tallies->size / 4)
		tally = add_tally(tallies, lm_tally_entry(tallies, digest), digest,
				  &(struct lm_subject){}, 0, 15);
	if (tally) {
		tallies->nr_rows++;
		tally->row = row;
	}
	return tally;
}

/* Counts in @row, through a new tally if there is room. */
void lm_tallies_count_in(struct lm_tallies *tallies, u64 digest, struct lm_row *row, u64 amount)
{
	struct lm_cpu_tally *tally = add_row_tally(tallies, digest, row);

	if (tally)
		lm_stats_add(&tally->stats, amount);
	else
		lm_row_charge(row, &(struct lm_charge){ amount, amount, .first = true });
}

/* A SAMPLE row is of one CPU. Those that it folds into are shared, so they get a tally if they can. */
void lm_tallies_add_sample(struct lm_tallies *tallies, struct lm_row *row, u64 time, u64 spin,
			   u32 weight)
{
	struct lm_stats sample = { weight, time * weight, time, time, spin * weight, { 1 } };
	struct lm_cpu_tally *tally = NULL;

	if (row->rec.kind != LOCKMOD_ROW_SAMPLE)
		tally = lm_tally_find(tallies, row->rec.digest) ?:
			add_row_tally(tallies, row->rec.digest, row);
	if (tally)
		lm_stats_merge(&tally->stats, &sample);
	else
		lm_row_add_shared(row, &sample);
}

/* Any context. @missing has the dimensions of @subject that do not count. */
struct lm_key lm_subject_key(struct lm_table *table, const struct lm_subject *subject,
			     unsigned int missing)
{
	const struct lm_context *context = lm_deref(table->base, subject->refs.context);
	struct lm_key key = {
		.lock = subject->lock,
		.traits = subject->traits,
		.object = lm_deref(table->base, subject->refs.object),
		.missing = missing,
	};

	if (context) {
		key.stack = lm_deref(table->base, context->stack);
		key.process = lm_deref(table->base, context->process);
		key.thread = lm_deref(table->base, context->thread);
		key.holder = lm_deref(table->base, context->holder);
	} else {
		key.missing |= LOCKMOD_DIM_STACK | LOCKMOD_DIM_PROCESS;
	}
	if (!key.thread)
		key.missing |= LOCKMOD_DIM_THREAD;
	return key;
}

u64 lm_tallies_time(struct lm_tallies *tallies)
{
	unsigned int n;
	u64 time = 0;

	for (n = 1; n < FIRST_TALLY + tallies->used; n++)
		if (!tally_at(tallies, n)->row)
			time = lm_add_saturating(time, tally_at(tallies, n)->stats.time);
	return time;
}

static void collect_tally(struct lm_table *table, struct lm_cpu_tally *from, u64 total)
{
	struct lm_key key = lm_subject_key(table, &from->subject, from->missing);
	struct lm_tally tally = { .stats = from->stats };
	u64 wrapped = from->stats.count;
	unsigned int i, fullest = 0;

	for (i = 0; i < LOCKMOD_NR_BUCKETS; i++) {
		tally.buckets[i] = from->buckets[i];
		wrapped -= from->buckets[i];
		if (from->buckets[i] > from->buckets[fullest])
			fullest = i;
	}
	/* A bucket wraps only if the drain is starved through an hour of a storm. */
	tally.buckets[fullest] += wrapped;
	lm_table_add(table, LOCKMOD_ROW_FULL, &key, &tally, total);
	clear(from, 0, &(struct lm_subject){ .traits.type = key.traits.type }, LOCKMOD_DIM_ALL);
}

void lm_tallies_collect(struct lm_tallies *tallies, u64 total)
{
	unsigned int n;

	for (n = 1; n < FIRST_TALLY + tallies->used; n++) {
		struct lm_cpu_tally *tally = tally_at(tallies, n);

		if (tally->row)
			lm_stats_merge(&tally->row->stats, &tally->stats);
		else if (tally->stats.count)
			collect_tally(tallies->table, tally, total);
	}
	if (tallies->used)
		memset(tallies->index, 0, (tallies->index_mask + 1) * sizeof(tallies->index[0]));
	tallies->used = 0;
	tallies->nr_rows = 0;
	tallies->block = NULL;
	tallies->nr_spilled = 0;
	tallies->spilled_time = 0;
	tallies->spill_ns = 0;
}

u64 lm_pool_time(struct lm_spill_pool *pool)
{
	struct lm_spill_block *block;
	unsigned int n;
	u64 time = 0;

	for (block = pool->blocks; block < pool->blocks + lm_pool_used(pool); block++)
		for (n = 0; n < block->nr; n++)
			time = lm_add_saturating(time, block->spills[n].time);
	return time;
}

/* @left is at least the number of spills that are still to come, each perhaps of a new lock. */
static void collect_spill(struct lm_table *table, const struct lm_spill *spill, u32 left, u64 total)
{
	struct lm_key key = lm_subject_key(table, &spill->subject, 0);
	u64 time = spill->time;
	struct lm_tally tally = { { 1, time, time, time, spill->spin, { spill->aborted } } };

	tally.buckets[lm_bucket(time)] = 1;
	key.context = lm_deref(table->base, spill->subject.refs.context);
	if (!lm_table_spares_row(table, left, time, total))
		key.missing |= LOCKMOD_DIM_CPU;
	lm_table_add(table, LOCKMOD_ROW_FULL, &key, &tally, total);
}

void lm_pool_collect(struct lm_spill_pool *pool, struct lm_table *table, u64 total)
{
	struct lm_spill_block *block, *end = pool->blocks + lm_pool_used(pool);
	unsigned int n;

	for (block = pool->blocks; block < end; block++) {
		for (n = 0; n < block->nr; n++)
			collect_spill(table, &block->spills[n], (end - block) * LM_SPILLS_PER_BLOCK,
				      total);
		block->nr = 0;
		cond_resched();
	}
	atomic_set(&pool->taken, 0);
}

static size_t index_entries(size_t size)
{
	return roundup_pow_of_two(2 * size + 2);
}

/* The memory that @size tallies need, with their index. */
size_t lm_tallies_memory(size_t size)
{
	return (FIRST_TALLY + size) * sizeof(struct lm_cpu_tally) + index_entries(size) * sizeof(u32);
}

/* @memory is zeroed. */
void lm_tallies_init(struct lm_tallies *tallies, void *memory, size_t size, struct lm_table *table,
		     struct lm_spill_pool *pool)
{
	unsigned int type;

	*tallies = (struct lm_tallies){
		.base = memory,
		.index = memory + (FIRST_TALLY + size) * sizeof(struct lm_cpu_tally),
		.index_mask = index_entries(size) - 1,
		.size = size,
		.table = table,
		.pool = pool,
	};
	for (type = 0; type < LOCKMOD_NR_TYPES; type++)
		clear(tally_at(tallies, 1 + type), 0, &(struct lm_subject){ .traits.type = type },
		      LOCKMOD_DIM_ALL);
}
