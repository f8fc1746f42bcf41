/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The holders of spinning locks, from the order of the queue.
 *
 * While anyone is queued, the lock goes from one traced waiter to the next. So the last to
 * have got it holds it, if someone who came before that is waiting still. A waiter is traced
 * before it queues, and may be interrupted in between, so the lock must have shown a queue too.
 *
 * Each CPU notes its own acquisitions and shares nothing. Once in so much spinning, a waiter
 * that has got the lock looks at the other CPUs' notes, which stay put while it holds it.
 */
#ifndef LM_QUEUE_H
#define LM_QUEUE_H

#include <linux/hash.h>

#include "compat.h"
#include "lib/detail.h"
#include "store/waits.h"

static __always_inline struct lm_acquisition *lm_acquisition(struct lm_cpu *cpu, unsigned long lock)
{
	return &cpu->acquisitions[hash_32(lock, LM_ACQUISITION_BITS)];
}

/* Probe context, in an update that is not nested: current's @wait got its lock. */
static __always_inline void lm_queue_note(struct lm_wait *wait, u64 end, u64 time)
{
	struct lm_acquisition *note = wait->note;
	u32 context = wait->refs.context;
	u64 generation = wait->generation;
	unsigned long lock = wait->lock;
	u64 replaced = note->end;

	WRITE_ONCE(note->end, U64_MAX);
	/* Both pair with read_note(). */
	smp_wmb();
	note->time = time;
	note->replaced = replaced;
	note->lock = lock;
	note->task = current;
	note->context = context;
	note->generation = generation;
	note->preempt_count = wait->preempt_count;
	note->type = wait->traits.type;
	note->has_queue = wait->traits.type == LOCKMOD_TYPE_RWLOCK_WRITE ?
			  lm_rwlock_has_queue((void *)lock) : lm_spinlock_has_queue((void *)lock);
	/* The other of the two. */
	smp_store_release(&note->end, end);
}

/* Probe context: current's @wait has ended, after @time. */
void lm_queue_sample(struct lm_cpu *cpu, struct lm_buffer *buffer, struct lm_wait *wait, u64 time);
void lm_queue_main_holder(struct lm_cpu *cpu, struct lm_buffer *buffer, struct lm_wait *wait,
			  struct lm_detail *detail);

/* Interrupts are off. Returns the holder, or NULL. @detail is of an open wait. */
struct task_struct *lm_queue_holder(struct lm_detail *detail);

#endif
