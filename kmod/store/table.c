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
/* About the most that a row takes, with its parts. */
#define MAX_ROW_BYTES	1536

/* A row is heavy if it has this fraction of the time in all those that it comes with. */
#define HEAVY_SHARE	2048

/* The sixteenths of a table past which no light row, or no heavy one, is added. */
static const u8 limits[LOCKMOD_NR_ROW_KINDS][2] = {
	[LOCKMOD_ROW_FULL]		= { 6, 15 },
	[LOCKMOD_ROW_STACK]		= { 12, 16 },
	[LOCKMOD_ROW_THREAD]		= { 11, 16 },
	[LOCKMOD_ROW_LOCK]		= { 11, 16 },
	[LOCKMOD_ROW_BLAME]		= { 9, 13 },
	[LOCKMOD_ROW_BLAME_HOLDER]	= { 12, 16 },
	[LOCKMOD_ROW_SPINNING]		= { 12, 16 },
	[LOCKMOD_ROW_SAMPLE]		= { 4, 8 },
	[LOCKMOD_ROW_SAMPLE_STACK]	= { 8, 14 },
	[LOCKMOD_ROW_SLEEP]		= { 3, 8 },
	[LOCKMOD_ROW_SLEEP_WAKER]	= { 4, 10 },
	[LOCKMOD_ROW_SLEEP_STACK]	= { 11, 14 },
	[LOCKMOD_ROW_LOAD]		= { 11, 14 },
	[LOCKMOD_ROW_DIRTIED]		= { 11, 14 },
	[LOCKMOD_ROW_DISK]		= { 16, 16 },
};

/* The caller fills in the header. */
static void *carve(struct lm_table *table, u32 size)
{
	struct lm_rec *rec;
	u32 ref;

	if (!lm_table_has_room(table, 16))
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

/* Returns 0 if @part is NULL or there is no room. */
u32 lm_table_intern(struct lm_table *table, const void *part)
{
	u32 ref = 0;

	intern(table, &ref, part);
	return ref;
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
	if (dimensions & LOCKMOD_DIM_DISK)
		part.lock = key->lock;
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

static u64 key_digest(unsigned int kind, const struct lm_key *key)
{
	unsigned long lock = key->lock ^ digest_of(key->object);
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
		.rec = { key_digest(kind, key), lm_row_size(kind), kind },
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
	if (lm_kind_has_blame(kind))
		*copy->blame = blame;
	return copy;
}

static u32 get_context(struct lm_table *table, const struct lm_key *key, bool may_add)
{
	struct lm_context context = { .rec = { .size = sizeof(context), .kind = LM_REC_CONTEXT } };
	u64 waiter = digest_of(key->thread) ?: digest_of(key->process);
	u32 ref;

	context.rec.digest = lm_context_digest(digest_of(key->stack),
					       waiter ?: lm_process_digest(key->task),
					       digest_of(key->holder));
	if (set_ref(table, &ref, lm_table_find(table, LM_REC_CONTEXT, context.rec.digest)))
		return ref;
	context.brief = lm_stack_is_brief(key->stack);
	if (!may_add || !intern(table, &context.stack, unless_empty(key->stack)) ||
	    !intern(table, &context.process, key->process) ||
	    (key->task && !intern_process_of(table, &context.process, key->task)) ||
	    !intern(table, &context.thread, key->thread) ||
	    !intern(table, &context.holder, key->holder))
		return 0;
	if (!lm_table_has_room(table, 3))
		lm_tables_hurry();
	return lm_table_intern(table, &context);
}

/* The context of @key or, if room is short, one with only its stack and process. It may be 0. */
u32 lm_table_get_context(struct lm_table *table, const struct lm_key *key)
{
	struct lm_key coarse;
	u32 ref = get_context(table, key, lm_table_takes_parts(table, key->heavy));

	if (ref)
		return ref;
	coarse = (struct lm_key){ .stack = key->stack, .process = key->process, .task = key->task };
	return get_context(table, &coarse, lm_table_has_room(table, 8));
}

static bool admits(struct lm_table *table, unsigned int kind, bool heavy)
{
	return lm_table_has_room(table, limits[kind][heavy]) &&
	       (heavy || atomic_read(&table->rows[kind]) < table->size / BYTES_PER_KEY);
}

/* Returns NULL if there is no room, which an OTHER kind always has, or if the key lacks a part. */
static struct lm_row *__get_row(struct lm_table *table, unsigned int kind, const struct lm_key *whole,
				bool may_add)
{
	struct lm_row *row;
	struct lm_key key;

	if (!lockmod_rows[kind].folds_into)
		return table->base + table->others[kind][whole->traits.type];
	if (lockmod_rows[kind].dimensions & whole->missing)
		return NULL;
	key = project(whole, lockmod_rows[kind].dimensions);
	row = lm_table_find(table, kind, key_digest(kind, &key));
	if (row || !may_add || !admits(table, kind, whole->heavy))
		return row;
	row = new_row(table, kind, &key, false);
	if (!row)
		return NULL;
	atomic_inc(&table->rows[kind]);
	return publish(table, &row->rec);
}

static struct lm_row *get_row(struct lm_table *table, unsigned int kind, const struct lm_key *key)
{
	return __get_row(table, kind, key, true);
}

/*
 * The thirty-seconds of a table that sleeps and disks may have taken, for a probe to add a row of
 * @kind. The rest is for the locks, which matter most just when many tasks are blocked.
 */
static unsigned int share_beside_locks(unsigned int kind, bool heavy)
{
	return lm_kind_has_blame(kind) ? 3 + heavy : 6;
}

/* As get_row(), for a measure that is not of locks. */
static struct lm_row *get_row_beside_locks(struct lm_table *table, unsigned int kind,
					   const struct lm_key *key)
{
	struct lm_row *row = __get_row(table, kind, key, false);
	u32 before, added;

	if (row || atomic_read(&table->used_beside_locks) >= table->size / 32 * share_beside_locks(kind, key->heavy))
		return row;
	before = lm_table_used(table);
	row = get_row(table, kind, key);
	/* Other CPUs may have added to the table too. */
	added = min_t(u32, lm_table_used(table) - before, MAX_ROW_BYTES);
	if (row && atomic_fetch_add_relaxed(added, &table->used_beside_locks) > table->size / 32 * 3)
		lm_tables_hurry();
	return row;
}

/* The row of @kind, or of the first coarser kind that has room. Its measure has no histogram. */
struct lm_row *lm_table_get_shared(struct lm_table *table, unsigned int kind,
				   const struct lm_key *key)
{
	bool of_locks = lockmod_measure_is_of_locks(lockmod_rows[kind].measure);
	struct lm_row *row;

	while (!(row = of_locks ? get_row(table, kind, key) : get_row_beside_locks(table, kind, key)))
		kind = __ffs(lockmod_rows[kind].folds_into);
	return row;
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

void lm_row_add_shared(struct lm_row *row, const struct lm_stats *stats)
{
	add_shared(&row->stats.count, stats->count);
	add_shared(&row->stats.time, stats->time);
	add_shared(&row->stats.spin, stats->spin);
	add_shared(&row->stats.samples, stats->samples);
	lower_shared(&row->stats.min, stats->min);
	raise_shared(&row->stats.max, stats->max);
}

void lm_row_charge(struct lm_row *row, const struct lm_charge *charge)
{
	lm_row_add_shared(row, &(struct lm_stats){
		.count = charge->first, .time = charge->time, .samples = charge->samples,
		.min = charge->time, .max = charge->stretch,
	});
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
	if (lm_kind_has_blame(row->rec.kind)) {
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
			if (lm_table_has_room(table, 8))
				add_histogram(table, row);
		} else if (!lm_table_has_room(table, limits[kind][heavy]) || !add_histogram(table, row)) {
			return false;
		}
	}
	row->stats = sum;
	if (lm_kind_is(kind, LOCKMOD_MEASURE_BLAME)) {
		row->blame->hold_time = lm_add_saturating(row->blame->hold_time, tally->hold_time);
		row->blame->hold_max = max(row->blame->hold_max, tally->hold_max);
	}
	histogram = lm_deref(table->base, row->histogram);
	if (!histogram)
		return true;
	for (i = lm_bucket(tally->stats.min); i <= lm_bucket(tally->stats.max); i++)
		histogram->buckets[i] += tally->buckets[i];
	return true;
}

static bool try_add(struct lm_table *table, unsigned int kind, const struct lm_key *key,
		    const struct lm_tally *tally)
{
	bool remembered = key->context && (kind == LOCKMOD_ROW_STACK || kind == LOCKMOD_ROW_THREAD);
	u32 *last = remembered ? &key->context->rows[kind == LOCKMOD_ROW_THREAD] : NULL;
	struct lm_row *row = last ? lm_deref(table->base, *last) : NULL;

	if (!row || row->traits.type != key->traits.type)
		row = get_row(table, kind, key);
	if (last)
		set_ref(table, last, row);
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

/* Whether a FULL row with @time leaves room for a LOCK row for each of @rows_to_come, or is heavy. */
bool lm_table_spares_row(struct lm_table *table, u32 rows_to_come, u64 time, u64 total)
{
	size_t needed = min(rows_to_come, table->size / BYTES_PER_KEY) * sizeof(struct lm_row);

	return time > total / HEAVY_SHARE ||
	       lm_table_used(table) + needed <= lm_table_limit(table, limits[LOCKMOD_ROW_LOCK][false] - 1);
}

/* Adds to the row of @kind, or those that stand in for it. The table gets @total time in all. */
void lm_table_add(struct lm_table *table, unsigned int kind, struct lm_key *key,
		  const struct lm_tally *tally, u64 total)
{
	key->heavy = tally->stats.time > total / HEAVY_SHARE;
	if (!try_add(table, kind, key, tally))
		add_folded(table, kind, key, tally);
}

/* Likewise, for a row of a window. */
void lm_table_absorb(struct lm_table *table, void *base, const struct lm_row *row, u64 total)
{
	struct lm_tally tally;
	struct lm_key key;

	lm_row_key(base, row, &key);
	lm_row_tally(base, row, &tally);
	lm_table_add(table, row->rec.kind, &key, &tally, total);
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
	atomic_set(&table->used_beside_locks, 0);

	for (kind = 0; kind < LOCKMOD_NR_ROW_KINDS; kind++) {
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

void lm_table_init(struct lm_table *table, void *memory, size_t size)
{
	table->base = memory;
	table->size = size;
	table->index = memory + size;
	table->index_mask = index_slots(size) - 1;
	lm_table_reset(table);
}
