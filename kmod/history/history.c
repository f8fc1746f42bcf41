// SPDX-License-Identifier: GPL-2.0
/* Stores windows in the pool of blocks. */
#include <linux/sizes.h>
#include <linux/vmalloc.h>

#include "history/history.h"

DEFINE_RT_MUTEX(lm_mutex);
struct lm_history lm_history = { .windows = LIST_HEAD_INIT(lm_history.windows) };

/* Links the blocks of each window, and the free ones. Block 0 is never used, and ends a chain. */
static u32 *next_block;
static u32 first_free;
static u64 last_id;

static void *block_address(u32 block)
{
	return lm_history.base + (size_t)block * LM_BLOCK_SIZE;
}

static u32 block_of(const void *address)
{
	return (address - lm_history.base) / LM_BLOCK_SIZE;
}

static u32 take_block(void)
{
	u32 block = first_free;

	first_free = next_block[block];
	next_block[block] = 0;
	lm_history.free_blocks--;
	return block;
}

static void give_block(u32 block)
{
	next_block[block] = first_free;
	first_free = block;
	lm_history.free_blocks++;
}

/* With a @span, the caller has counted first and knows that there are enough free blocks. */
void lm_writer_start(struct lm_writer *writer, const struct lm_span *span, struct list_head *after)
{
	*writer = (struct lm_writer){ .offset = sizeof(struct lm_window), .blocks = 1 };
	if (!span)
		return;
	writer->block = take_block();
	writer->window = block_address(writer->block);
	*writer->window = (struct lm_window){ .id = ++last_id, .span = *span };
	list_add(&writer->window->list, after);
	lm_history.nr_windows++;
}

static void end_block(struct lm_writer *writer)
{
	struct lm_rec *rec = block_address(writer->block) + writer->offset;

	if (writer->offset + sizeof(*rec) <= LM_BLOCK_SIZE)
		rec->size = 0;
}

/* Returns the ref of @size bytes for the next record. It is never 0. */
u32 lm_writer_put(struct lm_writer *writer, u32 size)
{
	if (writer->offset + size > LM_BLOCK_SIZE) {
		if (writer->window) {
			u32 block = take_block();

			end_block(writer);
			next_block[writer->block] = block;
			writer->block = block;
		}
		writer->offset = 0;
		writer->blocks++;
	}
	writer->offset += size;
	return writer->window ? writer->block * LM_BLOCK_SIZE + writer->offset - size : 1;
}

void lm_writer_finish(struct lm_writer *writer)
{
	end_block(writer);
	writer->window->blocks = writer->blocks;
}

struct lm_rec *lm_window_next(struct lm_window *window, struct lm_rec *rec)
{
	u32 block = block_of(rec ?: (void *)window);

	rec = rec ? (void *)rec + rec->size : (void *)(window + 1);
	if ((void *)(rec + 1) <= block_address(block + 1) && rec->size)
		return rec;
	return next_block[block] ? block_address(next_block[block]) : NULL;
}

void lm_window_free(struct lm_window *window)
{
	u32 block = block_of(window), next;

	list_del(&window->list);
	lm_history.nr_windows--;
	for (; block; block = next) {
		next = next_block[block];
		give_block(block);
	}
}

int lm_history_init(void)
{
	u32 nr = lm_params.history_kb / (LM_BLOCK_SIZE / SZ_1K), block;

	lm_history.base = lm_alloc(nr * (LM_BLOCK_SIZE + sizeof(*next_block)), NUMA_NO_NODE);
	if (!lm_history.base)
		return -ENOMEM;
	next_block = block_address(nr);
	for (block = nr - 1; block; block--)
		give_block(block);
	lm_history.nr_blocks = lm_history.free_blocks;
	return 0;
}

void lm_history_uninit(void)
{
	vfree(lm_history.base);
}
