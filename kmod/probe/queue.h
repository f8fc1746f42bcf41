/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The holders of spinning locks, from the order of the queue.
 *
 * While anyone is queued, the lock goes from one traced waiter to the next. So the last to
 * have got it holds it, if someone who came before that is waiting still. A waiter is traced
 * before it queues, and may be interrupted in between, so the lock must have shown a queue too.
 *
 * Each CPU notes its own acquisitions and shares nothing. A search goes through the notes of all
 * CPUs, one CPU at a time, for the holders at a few moments of one wait. Where the queue names
 * nobody, a sighting between the same two acquisitions may.
 */
#ifndef LM_QUEUE_H
#define LM_QUEUE_H

#include "compat.h"
#include "lib/detail.h"
#include "probe/sightings.h"
#include "store/waits.h"

/* The most moments of one wait that are looked at. */
#define LM_QUEUE_MOMENTS 4
/* If more CPUs were sighted with the lock during one wait, none is believed. */
#define LM_QUEUE_SIGHTINGS 4

/* A waiter, as far as it shows that the queue was not empty. */
struct lm_queue_waiter {
	unsigned long lock;
	u64 start, end;
	unsigned int cpu;
	u8 type;		/* if it got this lock at the end; else unknown */
};

/* The last acquisition before some moment. */
struct lm_queue_hold {
	struct lm_acquisition note;
	unsigned int cpu;
	u8 reason;		/* once the search has ended */
	u8 next_type;
	u64 until;		/* the next acquisition, which is of next_type */
	u64 released_by;	/* when its CPU began to wait for the lock again */
	u64 queued_since;	/* the earliest arrival of those that got the lock after the moment */
	struct lm_sighted seen;	/* its lock is 0, unless it stands in for the note */
};

struct lm_queue_search {
	struct lm_queue_waiter waiter;
	unsigned int nr, next_cpu;
	u64 lost;		/* no note that is missing is later than this */
	u64 moments[LM_QUEUE_MOMENTS];	/* in order */
	struct lm_queue_hold holds[LM_QUEUE_MOMENTS];
	bool use_sightings;
	unsigned int nr_sighted;
	struct lm_sighted sighted[LM_QUEUE_SIGHTINGS];
};

/* Probe context, in an update that is not nested: current's @wait got its lock at @end. */
static __always_inline void lm_queue_note(struct lm_cpu *cpu, struct lm_wait *wait, u64 end)
{
	unsigned long place = cpu->nr_acquisitions++ % LM_ACQUISITIONS, lock = wait->lock;
	struct lm_acquisition *note = &cpu->acquisitions.ring[place];
	u64 *chain = lm_acquisition_chain(&cpu->acquisitions, lock);
	u8 type = wait->traits.type;

	/* Or the compiler works out each address twice. */
	OPTIMIZER_HIDE_VAR(note);
	WRITE_ONCE(note->end, 0);
	/* Pairs with lm_link_read(). */
	smp_wmb();
	note->start = wait->start;
	note->previous = *chain;
	note->lock = lock;
	note->task = current;
	note->generation = wait->generation;
	note->context = wait->refs.context;
	note->preempt_count = preempt_count();
	note->type = type;
	note->queue = lm_queue_word((void *)lock, type == LOCKMOD_TYPE_RWLOCK_WRITE);
	/* Pairs with the acquire in lm_queue_carry_over(). */
	smp_store_release(&note->end, end);
	/* Pairs with the acquire in search_cpu(). */
	smp_store_release(chain, lm_link_make(end, place));
}

/* Any context, with interrupts off. The caller sets the waiter, the moments and use_sightings. */
void lm_queue_search_start(struct lm_queue_search *search);
bool lm_queue_search_on(struct lm_queue_search *search, int *budget);
struct task_struct *lm_queue_describe(const struct lm_queue_hold *hold, struct lm_table *table,
				      struct lm_detail *detail, struct lm_acquirer *acquirer);

void lm_queue_carry_over(struct lm_table *table);

/* Interrupts are off. Returns the holder, or NULL. @detail is of an open wait. */
struct task_struct *lm_queue_holder(struct lm_detail *detail);

#endif
