/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The history: a list of windows, oldest first, in a pool of fixed-size blocks.
 *
 * A window is a chain of blocks that holds its descriptor and then its records, each
 * part before the first row that refers to it. Refs count from the base of the pool.
 */
#ifndef LM_HISTORY_H
#define LM_HISTORY_H

#include <linux/list.h>
#include <linux/rtmutex.h>

#include "lib/record.h"

#define LM_BLOCK_SIZE	2048

struct lm_span {
	u64 first, last;	/* sequence numbers */
	u64 start, end, wall;
	u64 counters[LOCKMOD_NR_COUNTERS];
};

struct lm_window {
	struct list_head list;
	u64 id;			/* new whenever the records move */
	struct lm_span span;
	u32 blocks;
};

struct lm_history {
	void *base;
	struct list_head windows;
	u32 nr_windows, nr_blocks, free_blocks;
	/*
	 * Where the latest reader is, and where its reply ends, which is where it will be next.
	 * Ageing merges across them last.
	 */
	u64 cursor, next_cursor;
};

/*
 * Protects the history, the drain and all that it updates, and keeps code from being
 * unloaded while its addresses are named. Nothing that sleeps on another lock, or on
 * memory, is done under it. A real-time reader lends its priority to the holder.
 */
extern struct rt_mutex lm_mutex;
extern struct lm_history lm_history;

/* Appends records to a window, or with no window only counts the blocks. */
struct lm_writer {
	struct lm_window *window;
	u32 block, offset, blocks;
};

void lm_writer_start(struct lm_writer *writer, const struct lm_span *span, struct list_head *after);
u32 lm_writer_put(struct lm_writer *writer, u32 size);
void lm_writer_finish(struct lm_writer *writer);

struct lm_rec *lm_window_next(struct lm_window *window, struct lm_rec *rec);
void lm_window_free(struct lm_window *window);

#define lm_window_for_each(rec, window) \
	for (rec = lm_window_next(window, NULL); rec; rec = lm_window_next(window, rec))

int lm_history_init(void);
void lm_history_uninit(void);

#endif
