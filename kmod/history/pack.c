// SPDX-License-Identifier: GPL-2.0
/* Turns a shared table into a window, folding its lightest rows until it fits. */
#include <linux/sched.h>

#include "history/pack.h"

/* So many of the heaviest rows keep all their dimensions for as long as any detail does. */
#define FEW_ROWS 64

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
	struct lm_rec *rec;
	struct lm_row row;
	u32 ref;

	lm_table_for_each(rec, table) {
		/* The walk reaches a part before any row that refers to it. */
		rec->packed = 0;
		if (!lm_rec_row(rec))
			continue;
		row = *lm_rec_row(rec);
		row.stack = pack_part(writer, table, row.stack);
		row.process = pack_part(writer, table, row.process);
		row.thread = pack_part(writer, table, row.thread);
		row.holder = pack_part(writer, table, row.holder);
		row.holder_stack = pack_part(writer, table, row.holder_stack);
		row.histogram = pack_histogram(writer, table, &row);
		ref = lm_writer_put(writer, sizeof(row));
		if (writer->window)
			memcpy(lm_history.base + ref, &row, sizeof(row));
	}
}

static u32 count_blocks(struct lm_table *table)
{
	struct lm_writer writer;

	lm_writer_start(&writer, NULL, NULL);
	pack_rows(&writer, table);
	return writer.blocks;
}

/* Rows with every dimension go first, since the projections still answer the main views. */
static unsigned int kind_to_fold(const u32 *rows)
{
	static const u8 foldable[] = {
		LOCKMOD_ROW_FULL, LOCKMOD_ROW_BLAME, LOCKMOD_ROW_LOCK, LOCKMOD_ROW_THREAD,
		LOCKMOD_ROW_BLAME_HOLDER, LOCKMOD_ROW_STACK,
	};
	unsigned int most = foldable[0], i;

	if (rows[LOCKMOD_ROW_FULL] > FEW_ROWS)
		return LOCKMOD_ROW_FULL;
	if (rows[LOCKMOD_ROW_BLAME] > FEW_ROWS)
		return LOCKMOD_ROW_BLAME;
	for (i = 1; i < ARRAY_SIZE(foldable); i++)
		if (rows[foldable[i]] > rows[most])
			most = foldable[i];
	return most;
}

static unsigned int weight(const struct lm_row *row)
{
	return __fls(row->stats.time | 1);
}

/* Folds the lighter half of one kind of row. Returns false if only OTHER rows are left. */
static bool fold_some(struct lm_table *table)
{
	u32 rows[LOCKMOD_NR_ROW_KINDS] = {}, by_weight[BITS_PER_LONG] = {}, quota;
	unsigned int kind, cutoff;
	struct lm_rec *rec;
	struct lm_row *row;

	lm_table_for_each(rec, table)
		if (lm_rec_row(rec))
			rows[rec->kind]++;
	kind = kind_to_fold(rows);
	if (!rows[kind])
		return false;

	lm_table_for_each(rec, table)
		if (rec->kind == kind && lm_rec_row(rec))
			by_weight[weight(lm_rec_row(rec))]++;
	quota = DIV_ROUND_UP(rows[kind], 2);
	for (cutoff = 0; by_weight[cutoff] < quota; cutoff++)
		quota -= by_weight[cutoff];

	lm_table_for_each(rec, table) {
		row = rec->kind == kind ? lm_rec_row(rec) : NULL;
		if (!row || weight(row) > cutoff || (weight(row) == cutoff && !quota))
			continue;
		quota -= weight(row) == cutoff;
		lm_table_fold(table, row);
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
