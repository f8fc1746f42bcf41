/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The spinning locks that one CPU has lately waited for and got. Only that CPU writes its notes.
 *
 * The notes are in a ring. Those whose locks have one hash are chained, newest first, so a search
 * for one lock costs a single load on a CPU that has not had it. A link holds a note's place in
 * the ring and the time of its acquisition. So if the note has been overwritten, the link shows
 * that, and still says how recent the loss is.
 */
#ifndef LM_ACQUISITIONS_H
#define LM_ACQUISITIONS_H

#include <linux/hash.h>

#include "lib/record.h"

#define LM_ACQUISITIONS		128
#define LM_ACQUISITION_BITS	10

struct lm_acquisition {
	u64 end;		/* 0 while the note is being written */
	u64 start;
	u64 previous;		/* the link to the rest of the chain */
	unsigned long lock;
	struct task_struct *task;
	u64 generation;		/* of the table that has the context */
	u32 context;
	unsigned int preempt_count;
	u32 queue;		/* lm_queue_word(), once the lock was held */
	u8 type;
} __aligned(64);

/* Who made an acquisition, and where. */
struct lm_acquirer {
	struct lm_thread thread;
	struct lm_process process;
	struct lm_stack stack;
};

struct lm_acquisitions {
	struct lm_acquisition ring[LM_ACQUISITIONS];
	u64 chains[BIT(LM_ACQUISITION_BITS)];	/* the first link of each, or 0 */
	/* A hold can outlast its table, so the drain copies out the context of the last note. */
	u64 carried_end;	/* that note's, or 0 while the copy is being written */
	struct lm_acquirer carried;
};

static __always_inline u64 *lm_acquisition_chain(struct lm_acquisitions *all, unsigned long lock)
{
	return &all->chains[hash_32(lock, LM_ACQUISITION_BITS)];
}

static __always_inline u64 lm_link_make(u64 time, unsigned long place)
{
	return round_down(time, LM_ACQUISITIONS) | place;
}

/* The latest that the acquisition can have been. */
static inline u64 lm_link_time(u64 link)
{
	return link | (LM_ACQUISITIONS - 1);
}

/* Any context. Returns false if the note has been overwritten. */
static inline bool lm_link_read(struct lm_acquisitions *all, u64 link, struct lm_acquisition *copy)
{
	struct lm_acquisition *note = &all->ring[link % LM_ACQUISITIONS];

	/* A torn copy is thrown away. */
	data_race(*copy = *note);
	/* Pairs with the barrier in lm_queue_note(). */
	smp_rmb();
	return lm_link_time(READ_ONCE(note->end)) == lm_link_time(link);
}

#endif
