// SPDX-License-Identifier: GPL-2.0
/* Turns a shared table into a window, folding its lightest rows until it fits. */
#include <linux/sched.h>

#include "history/pack.h"

/* Time that goes to (other) is a worse loss, by so many doublings, than time that folds. */
#define OTHER_PENALTY 4

static u32 pack_part(struct lm_writer *writer, struct lm_table *table, u32 ref)
{
	struct lm_rec *rec = lm_deref(table->base, ref);

	if (!rec)
		return 0;
	if (!rec->packed) {
		rec->packed = lm_writer_put(writer, rec->size);
		if (writer->window)
			memcpy(lm_history.base + rec->packed, table->base + ref, rec->size);
	}
	return rec->packed;
}

static u32 pack_histogram(struct lm_writer *writer, struct lm_table *table,
			  const struct lm_row *row)
{
	struct lm_histogram *from = lm_deref(table->base, row->histogram), *to;
	unsigned int first = lm_bucket(row->stats.min);
	u32 size, ref;

	if (!from || lm_stats_imply_buckets(&row->stats))
		return 0;
	size = (lm_bucket(row->stats.max) - first + 1) * sizeof(from->buckets[0]);
	ref = lm_writer_put(writer, sizeof(to->rec) + size);
	if (writer->window) {
		to = lm_history.base + ref;
		to->rec = (struct lm_rec){ .size = sizeof(to->rec) + size, .kind = from->rec.kind };
		memcpy(to->buckets, &from->buckets[first], size);
	}
	return ref;
}

static void pack_rows(struct lm_writer *writer, struct lm_table *table)
{
	struct lm_row_blame blame;
	struct lm_row row, *copy;
	struct lm_rec *rec;
	bool has_blame;

	lm_table_for_each(rec, table) {
		/* The walk reaches a part before any row that refers to it. */
		rec->packed = 0;
		WARN_ON_ONCE(rec->size % sizeof(u64));
		if (!lm_rec_row(rec))
			continue;
		row = *lm_rec_row(rec);
		row.stack = pack_part(writer, table, row.stack);
		row.process = pack_part(writer, table, row.process);
		row.object = pack_part(writer, table, row.object);
		row.thread = pack_part(writer, table, row.thread);
		row.holder = pack_part(writer, table, row.holder);
		row.holder_stack = pack_part(writer, table, row.holder_stack);
		row.histogram = pack_histogram(writer, table, &row);
		has_blame = lm_kind_has_blame(rec->kind);
		if (has_blame) {
			blame = *lm_rec_row(rec)->blame;
			blame.holder_process = pack_part(writer, table, blame.holder_process);
			blame.holder_site = pack_part(writer, table, blame.holder_site);
		}
		copy = lm_history.base + lm_writer_put(writer, rec->size);
		if (writer->window)
			*copy = row;
		if (writer->window && has_blame)
			*copy->blame = blame;
	}
}

static u32 count_blocks(struct lm_table *table)
{
	struct lm_writer writer;

	lm_writer_start(&writer, NULL, NULL);
	pack_rows(&writer, table);
	return writer.blocks;
}

static unsigned int weight(const struct lm_row *row)
{
	return __fls(row->stats.time | 1);
}

/* The rows of each kind by weight. Under lm_mutex. */
static u32 census[LOCKMOD_NR_ROW_KINDS][BITS_PER_LONG];

/* The lighter half of a kind's rows is those below the weight returned, and @quota at it. */
static unsigned int median(unsigned int kind, u32 *quota)
{
	unsigned int cutoff;
	u32 nr = 0;

	for (cutoff = 0; cutoff < BITS_PER_LONG; cutoff++)
		nr += census[kind][cutoff];
	*quota = DIV_ROUND_UP(nr, 2);
	for (cutoff = 0; census[kind][cutoff] < *quota; cutoff++)
		*quota -= census[kind][cutoff];
	return cutoff;
}

static bool is_of_locks(unsigned int kind)
{
	return lockmod_measure_is_of_locks(lockmod_rows[kind].measure);
}

/* Sleeps are far longer than waits for locks, so by time alone they would crowd those out. */
static bool locks_have_most_rows(void)
{
	unsigned int kind, i;
	s64 lead = 0;

	for (kind = 0; kind < LOCKMOD_NR_ROW_KINDS; kind++)
		for (i = 0; lockmod_rows[kind].folds_into && i < BITS_PER_LONG; i++)
			lead += is_of_locks(kind) ? census[kind][i] : -(s64)census[kind][i];
	return lead > 0;
}

/* The kind that gives up the least time for each row folded, or LOCKMOD_NR_ROW_KINDS. */
static unsigned int kind_to_fold(void)
{
	unsigned int best = LOCKMOD_NR_ROW_KINDS, least = UINT_MAX, kind, loss;
	bool of_locks = locks_have_most_rows();
	u32 quota;

	for (kind = 0; kind < LOCKMOD_NR_ROW_KINDS; kind++) {
		if (!lockmod_rows[kind].folds_into || is_of_locks(kind) != of_locks)
			continue;
		loss = median(kind, &quota);
		if (!lockmod_rows[__ffs(lockmod_rows[kind].folds_into)].dimensions)
			loss += OTHER_PENALTY;
		if (quota && loss < least) {
			least = loss;
			best = kind;
		}
	}
	return best;
}

/* Folds the lighter half of one kind of row. Returns false if only OTHER rows are left. */
static bool fold_some(struct lm_table *table)
{
	unsigned int kind, cutoff;
	struct lm_rec *rec;
	struct lm_row *row;
	u64 total = 0;
	u32 quota;

	memset(census, 0, sizeof(census));
	lm_table_for_each(rec, table) {
		if (lm_rec_row(rec))
			census[rec->kind][weight(lm_rec_row(rec))]++;
		total = lm_add_saturating(total, lm_rec_time(rec));
	}
	kind = kind_to_fold();
	if (kind == LOCKMOD_NR_ROW_KINDS)
		return false;
	cutoff = median(kind, &quota);

	lm_table_for_each(rec, table) {
		row = rec->kind == kind ? lm_rec_row(rec) : NULL;
		if (!row || weight(row) > cutoff || (weight(row) == cutoff && !quota))
			continue;
		quota -= weight(row) == cutoff;
		lm_table_fold(table, row, total);
	}
	return true;
}

/*
 * Puts the window after @after, and leaves the table empty. Merging can make windows
 * grow a little, so some blocks are held back for that.
 */
void lm_pack(struct lm_table *table, const struct lm_span *span, struct list_head *after,
	     u32 max_blocks)
{
	u32 free = lm_history.free_blocks, blocks;
	struct lm_writer writer;

	lockdep_assert_held(&lm_mutex);

	if (free >= 2 * LM_MIN_WINDOW_BLOCKS)
		max_blocks = min(max_blocks, free - LM_MIN_WINDOW_BLOCKS);
	else
		max_blocks = min_t(u32, free, LM_MIN_WINDOW_BLOCKS);
	while ((blocks = count_blocks(table)) > max_blocks && fold_some(table))
		cond_resched();

	/* Failing that, readers see a hole, and the lifetime totals say what was in it. */
	if (blocks <= free) {
		lm_writer_start(&writer, span, after);
		pack_rows(&writer, table);
		lm_writer_finish(&writer);
	}
	lm_table_reset(table);
}
