// SPDX-License-Identifier: GPL-2.0
/* Tables of rows, and the rule for folding a row that does not fit. */
#include <linux/log2.h>

#include "lib/task.h"
#include "store/table.h"

/* Ref 0 means none. */
#define FIRST_REF	8
/* Bytes of arena for each slot of the index, and for each key of a projection. */
#define BYTES_PER_SLOT	48
#define BYTES_PER_KEY	192

/* A row is heavy if it has this fraction of the time in all those that it comes with. */
#define HEAVY_SHARE	2048

/* The sixteenths of a shared table past which no light row, or no heavy one, is added. */
static const u8 limits[LOCKMOD_NR_ROW_KINDS][2] = {
	[LOCKMOD_ROW_FULL]		= { 6, 15 },
	[LOCKMOD_ROW_STACK]		= { 12, 16 },
	[LOCKMOD_ROW_THREAD]		= { 11, 16 },
	[LOCKMOD_ROW_LOCK]		= { 11, 16 },
	[LOCKMOD_ROW_BLAME]		= { 9, 13 },
	[LOCKMOD_ROW_BLAME_HOLDER]	= { 12, 16 },
	[LOCKMOD_ROW_SPINNING]		= { 12, 16 },
};

static bool has_room(struct lm_table *table, unsigned int sixteenths)
{
	return atomic_read(&table->used) < table->size / 16 * sixteenths;
}

/* The caller fills in the header. */
static void *carve(struct lm_table *table, u32 size)
{
	struct lm_rec *rec;
	u32 ref;

	if (!has_room(table, 16))
		return NULL;
	ref = atomic_fetch_add_relaxed(size, &table->used);
	rec = table->base + ref;
	if (ref + size <= table->size)
		return rec;
	if (ref + sizeof(*rec) <= table->size)
		rec->size = 0;
	return NULL;
}

/* Returns @rec, an equal record that got there first, or NULL. */
static void *publish(struct lm_table *table, struct lm_rec *rec)
{
	u32 slot = rec->digest >> 32, step = 0;

	do {
		u32 *entry = &table->index[slot & table->index_mask];
		/* Orders the record's contents, for lm_table_find(). */
		u32 ref = READ_ONCE(*entry) ?: cmpxchg(entry, 0, (void *)rec - table->base);
		struct lm_rec *other = table->base + ref;

		if (!ref)
			return rec;
		if (other->digest == rec->digest && other->kind == rec->kind)
			return other;
		/* The probes retire a row of a CPU's own table by inverting its digest. */
		if (!table->shared && other->digest == ~rec->digest && other->kind == rec->kind) {
			WRITE_ONCE(*entry, (void *)rec - table->base);
			return rec;
		}
		slot += ++step;
	} while (step < LM_TABLE_PROBES);
	return NULL;
}

static bool set_ref(struct lm_table *table, u32 *ref, void *rec)
{
	*ref = rec ? rec - table->base : 0;
	return rec;
}

/* Returns false if there is no room. A NULL @part has ref 0. */
static bool intern(struct lm_table *table, u32 *ref, const void *part)
{
	const struct lm_rec *rec = part;
	void *copy;

	if (!rec)
		return true;
	copy = lm_table_find(table, rec->kind, rec->digest);
	if (!copy) {
		copy = carve(table, rec->size);
		if (copy)
			copy = publish(table, memcpy(copy, part, rec->size));
	}
	return set_ref(table, ref, copy);
}

static bool intern_process_of(struct lm_table *table, u32 *ref, struct task_struct *task)
{
	struct lm_process *process = lm_table_find(table, LM_REC_PROCESS, lm_process_digest(task));

	if (!process) {
		size_t size = lm_process_size(task);

		process = carve(table, size);
		if (process) {
			lm_process_describe(process, size, task);
			process = publish(table, &process->rec);
		}
	}
	return set_ref(table, ref, process);
}

static const struct lm_stack *unless_empty(const struct lm_stack *stack)
{
	return stack && stack->rec.digest ? stack : NULL;
}

static struct lm_key project(const struct lm_key *key, unsigned int dimensions)
{
	struct lm_key part = { .traits.type = key->traits.type };

	if (dimensions & LOCKMOD_DIM_STACK)
		part.stack = unless_empty(key->stack);
	if (dimensions & LOCKMOD_DIM_PROCESS) {
		part.process = key->process;
		part.task = key->task;
	}
	if (dimensions & LOCKMOD_DIM_THREAD)
		part.thread = key->thread;
	if (dimensions & LOCKMOD_DIM_LOCK) {
		part.lock = key->lock;
		part.object = key->object;
		part.traits.class = key->traits.class;
	}
	if (dimensions & LOCKMOD_DIM_HOLDER) {
		part.traits.reason = key->traits.reason;
		part.traits.evidence = key->traits.evidence;
		part.traits.run_state = key->traits.run_state;
		part.holder = key->holder;
		part.holder_process = key->holder_process;
		part.holder_task = key->holder_task;
		part.holder_stack = unless_empty(key->holder_stack);
		part.holder_site = unless_empty(key->holder_site);
	}
	if (dimensions & LOCKMOD_DIM_CPU)
		part.traits.cpu = key->traits.cpu;
	return part;
}

static u64 digest_of(const void *part)
{
	return part ? ((const struct lm_rec *)part)->digest : 0;
}

static u64 key_digest(struct lm_table *table, unsigned int kind, const struct lm_key *key)
{
	unsigned long lock = key->lock ^ (table->shared ? digest_of(key->object) : 0);
	union lm_traits traits = key->traits;
	u64 waiter = digest_of(key->thread) ?: digest_of(key->process);
	u64 holder = key->holder_task ? lm_process_digest(key->holder_task) :
					digest_of(key->holder_process);

	if (!waiter && key->task)
		waiter = lm_process_digest(key->task);
	traits.class = LOCKMOD_CLASS_NONE;
	return lm_row_digest(kind, traits, lock, digest_of(key->stack), waiter,
			     digest_of(key->holder) + holder * LM_MIX_B,
			     digest_of(key->holder_stack) + digest_of(key->holder_site) * LM_MIX_B);
}

/* For a row that nobody else can see or change. */
static bool add_histogram(struct lm_table *table, struct lm_row *row)
{
	struct lm_histogram *histogram = carve(table, sizeof(*histogram));

	if (histogram) {
		memset(histogram, 0, sizeof(*histogram));
		histogram->rec.size = sizeof(*histogram);
		histogram->rec.kind = LM_REC_HISTOGRAM;
		lm_stats_spread(&row->stats, histogram->buckets);
	}
	return set_ref(table, &row->histogram, histogram);
}

/* A row comes after its parts in the arena. */
static struct lm_row *new_row(struct lm_table *table, unsigned int kind, const struct lm_key *key,
			      bool histogram)
{
	struct lm_row *copy, row = {
		.rec = { key_digest(table, kind, key), lm_row_size(kind), kind },
		.lock = key->lock,
		.traits = key->traits,
		.stats = LM_STATS_EMPTY,
	};
	struct lm_row_blame blame = {};

	if (!intern(table, &row.stack, key->stack) ||
	    !intern(table, &row.process, key->process) ||
	    (key->task && !intern_process_of(table, &row.process, key->task)) ||
	    !intern(table, &row.object, key->object) ||
	    !intern(table, &row.thread, key->thread) ||
	    !intern(table, &row.holder, key->holder) ||
	    !intern(table, &row.holder_stack, key->holder_stack) ||
	    !intern(table, &blame.holder_process, key->holder_process) ||
	    (key->holder_task &&
	     !intern_process_of(table, &blame.holder_process, key->holder_task)) ||
	    !intern(table, &blame.holder_site, key->holder_site))
		return NULL;
	if (histogram)
		add_histogram(table, &row);
	copy = carve(table, row.rec.size);
	if (!copy)
		return NULL;
	*copy = row;
	if (lm_kind_is(kind, LOCKMOD_MEASURE_BLAME))
		*copy->blame = blame;
	return copy;
}

static bool admits(struct lm_table *table, unsigned int kind, bool heavy)
{
	return has_room(table, limits[kind][heavy]) &&
	       (heavy || atomic_read(&table->rows[kind]) < table->size / BYTES_PER_KEY);
}

/* Returns NULL if there is no room, which an OTHER kind always has. */
static struct lm_row *get_row(struct lm_table *table, unsigned int kind, const struct lm_key *whole,
			      bool histogram)
{
	struct lm_key key = project(whole, lockmod_rows[kind].dimensions);
	struct lm_row *row;

	if (!lockmod_rows[kind].folds_into)
		return table->base + table->others[kind][key.traits.type];
	row = lm_table_find(table, kind, key_digest(table, kind, &key));
	if (row)
		return row;
	if (table->shared && !admits(table, kind, whole->heavy))
		return NULL;
	row = new_row(table, kind, &key, histogram);
	if (!row)
		return NULL;
	atomic_inc(&table->rows[kind]);
	return publish(table, &row->rec);
}

/*
 * Returns whether this CPU can book one more wait in its @row. Most keys of a storm come
 * once, so a row gets its histogram only when it needs one.
 */
bool lm_table_prepare(struct lm_table *table, struct lm_row *row)
{
	return row->histogram || row->stats.count < 2 || add_histogram(table, row);
}

/* The FULL row in which this CPU can book one more wait, or NULL. */
struct lm_row *lm_table_get_own(struct lm_table *table, const struct lm_key *key)
{
	struct lm_row *row = get_row(table, LOCKMOD_ROW_FULL, key, false);

	return row && lm_table_prepare(table, row) ? row : NULL;
}

/* A FULL row of a shared table, for a wait that would otherwise be folded, or NULL. */
struct lm_row *lm_table_get_heavy(struct lm_table *table, struct lm_key *key)
{
	/* Most of the room stays for folding, which cannot be put off. */
	key->heavy = atomic_read(&table->rows[LOCKMOD_ROW_FULL]) < table->size / BYTES_PER_KEY / 16;
	return get_row(table, LOCKMOD_ROW_FULL, key, true);
}

/* The row of @kind, or of the first coarser kind that has room. @kind is not FULL. */
static struct lm_row *get_or_fold(struct lm_table *table, unsigned int kind,
				  const struct lm_key *key, bool histogram)
{
	struct lm_row *row;

	while (!(row = get_row(table, kind, key, histogram)))
		kind = __ffs(lockmod_rows[kind].folds_into);
	return row;
}

/* A row of each projection. Others may be booking in it, so a histogram cannot come later. */
void lm_table_get_folded(struct lm_table *table, const struct lm_key *key, struct lm_row **rows)
{
	unsigned long kinds = lockmod_rows[LOCKMOD_ROW_FULL].folds_into, kind;
	unsigned int few = table->size / BYTES_PER_KEY / 32;

	for_each_set_bit(kind, &kinds, LOCKMOD_NR_ROW_KINDS)
		*rows++ = get_or_fold(table, kind, key, atomic_read(&table->rows[kind]) < few);
}

/* For a measure that has no histogram. */
struct lm_row *lm_table_get_shared(struct lm_table *table, unsigned int kind,
				   const struct lm_key *key)
{
	return get_or_fold(table, kind, key, false);
}

static void add_shared(u64 *counter, u64 n)
{
	if (n)
		atomic64_add(n, (atomic64_t *)counter);
}

/* These loops go round again only after another wait has set a new record. */
static void lower_shared(u64 *least, u64 time)
{
	u64 old;

	for (old = READ_ONCE(*least); time < old;)
		old = cmpxchg_relaxed(least, old, time) == old ? time : READ_ONCE(*least);
}

static void raise_shared(u64 *most, u64 time)
{
	u64 old;

	for (old = READ_ONCE(*most); time > old;)
		old = cmpxchg_relaxed(most, old, time) == old ? time : READ_ONCE(*most);
}

void lm_row_book_shared(struct lm_table *table, struct lm_row *row, u64 time, u64 spin,
			bool aborted)
{
	struct lm_histogram *histogram = lm_deref(table->base, row->histogram);
	struct lm_stats *stats = &row->stats;

	add_shared(&stats->count, 1);
	add_shared(&stats->time, time);
	add_shared(&stats->spin, spin);
	add_shared(&stats->aborted, aborted);
	if (histogram)
		add_shared(&histogram->buckets[lm_bucket(time)], 1);

	lower_shared(&stats->min, time);
	raise_shared(&stats->max, time);
}

void lm_row_charge(struct lm_row *row, const struct lm_charge *charge)
{
	add_shared(&row->stats.count, charge->first);
	add_shared(&row->stats.time, charge->time);
	add_shared(&row->stats.samples, charge->samples);
	lower_shared(&row->stats.min, charge->time);
	raise_shared(&row->stats.max, charge->stretch);
	if (!lm_kind_is(row->rec.kind, LOCKMOD_MEASURE_BLAME))
		return;
	add_shared(&row->blame->hold_time, charge->hold * charge->samples);
	raise_shared(&row->blame->hold_max, charge->hold_max);
}

void lm_table_charge(struct lm_table *table, const struct lm_key *key,
		     const struct lm_charge *charge)
{
	lm_row_charge(lm_table_get_shared(table, LOCKMOD_ROW_BLAME, key), charge);
}

void lm_row_key(void *base, const struct lm_row *row, struct lm_key *key)
{
	*key = (struct lm_key){
		.lock = row->lock,
		.traits = row->traits,
		.stack = lm_deref(base, row->stack),
		.process = lm_deref(base, row->process),
		.object = lm_deref(base, row->object),
		.thread = lm_deref(base, row->thread),
		.holder = lm_deref(base, row->holder),
		.holder_stack = lm_deref(base, row->holder_stack),
	};
	if (lm_kind_is(row->rec.kind, LOCKMOD_MEASURE_BLAME)) {
		key->holder_process = lm_deref(base, row->blame->holder_process);
		key->holder_site = lm_deref(base, row->blame->holder_site);
	}
}

/* @base is that of the row's table or window. */
void lm_row_tally(void *base, const struct lm_row *row, struct lm_tally *tally)
{
	struct lm_histogram *histogram = lm_deref(base, row->histogram);

	*tally = (struct lm_tally){ .stats = row->stats };
	if (histogram) {
		size_t size = histogram->rec.size - sizeof(histogram->rec);
		unsigned int first = size < sizeof(tally->buckets) ? lm_bucket(row->stats.min) : 0;

		memcpy(&tally->buckets[first], histogram->buckets, size);
	} else if (lm_kind_is(row->rec.kind, LOCKMOD_MEASURE_WAITS)) {
		lm_stats_spread(&row->stats, tally->buckets);
	} else if (lm_kind_is(row->rec.kind, LOCKMOD_MEASURE_BLAME)) {
		tally->hold_time = row->blame->hold_time;
		tally->hold_max = row->blame->hold_max;
	}
}

/*
 * The histogram of each type must not change as its waits age, so a primary row
 * that cannot have the histogram it needs refuses the waits.
 */
static bool add_to_row(struct lm_table *table, struct lm_row *row, const struct lm_tally *tally,
		       bool heavy)
{
	struct lm_histogram *histogram;
	struct lm_stats sum = row->stats;
	unsigned int kind = row->rec.kind, i;

	lm_stats_merge(&sum, &tally->stats);
	if (!row->histogram && lm_kind_is(kind, LOCKMOD_MEASURE_WAITS) &&
	    !lm_stats_imply_buckets(&sum)) {
		if (!lockmod_row_is_primary(kind)) {
			if (has_room(table, 8))
				add_histogram(table, row);
		} else if (!has_room(table, limits[kind][heavy]) || !add_histogram(table, row)) {
			return false;
		}
	}
	row->stats = sum;
	if (lm_kind_is(kind, LOCKMOD_MEASURE_BLAME)) {
		row->blame->hold_time = lm_add_saturating(row->blame->hold_time, tally->hold_time);
		row->blame->hold_max = max(row->blame->hold_max, tally->hold_max);
	}
	histogram = lm_deref(table->base, row->histogram);
	for (i = 0; histogram && i < LOCKMOD_NR_BUCKETS; i++)
		histogram->buckets[i] += tally->buckets[i];
	return true;
}

static bool try_add(struct lm_table *table, unsigned int kind, const struct lm_key *key,
		    const struct lm_tally *tally)
{
	struct lm_row *row = get_row(table, kind, key, false);

	return row && add_to_row(table, row, tally, key->heavy);
}

/* Adds to the rows that stand in for one of @kind. */
static void add_folded(struct lm_table *table, unsigned int kind, const struct lm_key *key,
		       const struct lm_tally *tally)
{
	unsigned long left = lockmod_rows[kind].folds_into;

	while (left) {
		kind = __ffs(left);
		left &= ~BIT(kind);
		if (!try_add(table, kind, key, tally))
			left |= lockmod_rows[kind].folds_into;
	}
}

/* Adds a row of another table, or of a window, to a shared one that gets @total time in all. */
void lm_table_absorb(struct lm_table *table, void *base, const struct lm_row *row, u64 total)
{
	struct lm_tally tally;
	struct lm_key key;

	lm_row_key(base, row, &key);
	key.heavy = row->stats.time > total / HEAVY_SHARE;
	lm_row_tally(base, row, &tally);
	if (!try_add(table, row->rec.kind, &key, &tally))
		add_folded(table, row->rec.kind, &key, &tally);
}

/* Empties one of the table's own rows, not of an OTHER kind, into coarser ones. */
void lm_table_fold(struct lm_table *table, struct lm_row *row, u64 total)
{
	struct lm_tally tally;
	struct lm_key key;

	lm_row_key(table->base, row, &key);
	key.heavy = row->stats.time > total / HEAVY_SHARE;
	lm_row_tally(table->base, row, &tally);
	row->stats = LM_STATS_EMPTY;
	row->histogram = 0;
	if (lm_kind_is(row->rec.kind, LOCKMOD_MEASURE_BLAME)) {
		row->blame->hold_time = 0;
		row->blame->hold_max = 0;
	}
	add_folded(table, row->rec.kind, &key, &tally);
}

struct lm_rec *lm_table_next(struct lm_table *table, struct lm_rec *rec)
{
	rec = rec ? (void *)rec + rec->size : table->base + FIRST_REF;
	return (void *)(rec + 1) <= table->base + lm_table_used(table) && rec->size ? rec : NULL;
}

bool lm_table_empty(struct lm_table *table)
{
	struct lm_rec *rec;

	lm_table_for_each(rec, table)
		if (lm_rec_row(rec))
			return false;
	return true;
}

void lm_table_reset(struct lm_table *table)
{
	static atomic64_t last_generation;
	unsigned int kind, type;

	table->generation = atomic64_inc_return(&last_generation);
	memset(table->index, 0, (table->index_mask + 1) * sizeof(table->index[0]));
	memset(table->rows, 0, sizeof(table->rows));
	atomic_set(&table->used, FIRST_REF);

	for (kind = 0; table->shared && kind < LOCKMOD_NR_ROW_KINDS; kind++) {
		for (type = 0; !lockmod_rows[kind].folds_into && type < LOCKMOD_NR_TYPES; type++) {
			struct lm_key key = { .traits.type = type };

			set_ref(table, &table->others[kind][type],
				new_row(table, kind, &key, lm_kind_is(kind, LOCKMOD_MEASURE_WAITS)));
		}
	}
	table->used_when_fresh = lm_table_used(table);
}

static size_t index_slots(size_t size)
{
	return roundup_pow_of_two(size / BYTES_PER_SLOT);
}

/* The memory that an arena of @size needs, with its index. */
size_t lm_table_memory(size_t size)
{
	return size + index_slots(size) * sizeof(u32);
}

void lm_table_init(struct lm_table *table, void *memory, size_t size, bool shared)
{
	table->base = memory;
	table->size = size;
	table->index = memory + size;
	table->index_mask = index_slots(size) - 1;
	table->shared = shared;
	lm_table_reset(table);
}
