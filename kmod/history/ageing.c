// SPDX-License-Identifier: GPL-2.0
/*
 * Makes room in the history by merging old windows, never by dropping one.
 *
 * The pair that is merged is the one that is shortest for its age, so resolution falls
 * off evenly into the past. A merged window is held to a small share of the history,
 * and fresh windows above that share are cut down to it once they take half. So a long
 * storm cannot squeeze out what came before it.
 */
#include <linux/ktime.h>
#include <linux/sched.h>

#include "history/ageing.h"
#include "history/pack.h"

#define MAX_WINDOWS	2048
#define OLD_SHARE	32

static u32 old_window_blocks(void)
{
	return max_t(u32, lm_history.nr_blocks / OLD_SHARE, LM_MIN_WINDOW_BLOCKS);
}

static u64 time_in(struct lm_window *window)
{
	struct lm_rec *rec;
	u64 time = 0;

	lm_window_for_each(rec, window)
		time = lm_add_saturating(time, lm_rec_time(rec));
	return time;
}

static void absorb_and_free(struct lm_table *scratch, struct lm_window *window, u64 total)
{
	struct lm_rec *rec;

	lm_window_for_each(rec, window)
		if (lm_rec_row(rec))
			lm_table_absorb(scratch, lm_history.base, lm_rec_row(rec), total);
	lm_window_free(window);
}

/* Replaces @window, and @next if there is one, with a small window. */
static void rewrite(struct lm_table *scratch, struct lm_window *window, struct lm_window *next)
{
	u64 total = lm_add_saturating(time_in(window), next ? time_in(next) : 0);
	struct list_head *after = window->list.prev;
	struct lm_span span = window->span;
	unsigned int i;

	absorb_and_free(scratch, window, total);
	if (next) {
		span.last = next->span.last;
		span.end = next->span.end;
		span.wall = next->span.wall;
		for (i = 0; i < LOCKMOD_NR_COUNTERS; i++)
			span.counters[i] += next->span.counters[i];
		absorb_and_free(scratch, next, total);
	}
	lm_pack(scratch, &span, after, old_window_blocks());
}

/* The oldest of the large windows, if they take more than @blocks. */
static struct lm_window *window_to_shrink(u32 blocks)
{
	struct lm_window *window, *oldest = NULL;
	u32 taken = 0;

	list_for_each_entry_reverse(window, &lm_history.windows, list) {
		if (window->blocks > old_window_blocks()) {
			taken += window->blocks;
			oldest = window;
		}
	}
	return taken > blocks ? oldest : NULL;
}

/* Pairs that a reader has yet to get, or is between, are the last resort. */
static u64 merge_cost(const struct lm_window *window, const struct lm_window *next, u64 now)
{
	u64 age = now - next->span.end, length = next->span.end - window->span.start;
	u64 cost = length / ((age >> 16) + 1);

	if (age < lm_params.window_ns / 2 || window->span.last == lm_history.cursor ||
	    window->span.last == lm_history.next_cursor)
		return U64_MAX / 2 + cost / 2;
	return cost / 2;
}

static struct lm_window *window_to_merge(void)
{
	struct lm_window *window, *best = NULL;
	u64 now = ktime_get_ns(), least = U64_MAX;

	list_for_each_entry(window, &lm_history.windows, list) {
		u64 cost;

		if (list_is_last(&window->list, &lm_history.windows))
			break;
		cost = merge_cost(window, list_next_entry(window, list), now);
		if (cost < least) {
			least = cost;
			best = window;
		}
	}
	return best;
}

/*
 * Frees blocks for a window made from @bytes of tables, or for as much of it as one
 * window may take.
 */
void lm_ageing_make_room(struct lm_table *scratch, size_t bytes)
{
	u32 half = lm_history.nr_blocks / 2;
	u32 blocks = min_t(size_t, bytes, scratch->size) / LM_BLOCK_SIZE * 5 / 4;
	u32 wanted = min(blocks, half) + 2 * LM_MIN_WINDOW_BLOCKS;
	struct lm_window *window;

	lockdep_assert_held(&lm_mutex);

	while (lm_history.free_blocks < wanted || lm_history.nr_windows >= MAX_WINDOWS) {
		window = window_to_shrink(half - min(wanted, half));
		if (window && lm_history.free_blocks < wanted) {
			rewrite(scratch, window, NULL);
		} else {
			window = window_to_merge();
			if (!window)
				break;
			rewrite(scratch, window, list_next_entry(window, list));
		}
		cond_resched();
	}
}
