/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The waits in progress.
 *
 * Waits that spin cannot migrate and nest strictly, so each CPU has a stack of
 * them. All others, a spinning mutex included, have a slot in one table keyed by
 * the task. Only the task itself claims, changes and frees its slots, and none is
 * ever evicted. So that a crowd on one lock cannot hide another, a few spare slots follow
 * the table, of which no lock gets many. A wait that finds no slot at all is "left out",
 * and only counted.
 *
 * Anyone may look at a wait, between lm_wait_read() and lm_wait_still_open(). If it
 * is still open, its lock existed all that time. Its task stays valid to the end of the
 * reader's RCU section. A wait that has ended stays in its slot until that is reused, and
 * says where its task took the lock.
 */
#ifndef LM_WAITS_H
#define LM_WAITS_H

#include <linux/sched.h>

#include "store/cpu.h"

struct lm_wait {
	unsigned int seq;	/* odd while it is open */
	unsigned int slot;	/* its index, if it is in the table */
	unsigned long lock;
	struct task_struct *task;
	union lm_traits traits;
	u64 start;
	u64 acquired;		/* when it ended with the lock; 0 until then */

	/* A mutex goes back and forth between spinning and sleeping. */
	u64 spin;		/* in earlier phases */
	u64 spin_start;		/* of this phase, counted from start */
	bool spinning;

	/* The sampler's. */
	bool watched;		/* it passes this slot in every round */
	unsigned int visited;	/* the last seq that it has found open */

	/* Where to book it, while this is the generation of the buffers in use. */
	u64 generation;
	union lm_refs refs;
	u64 digest;			/* of its tally, on any CPU */
	struct lm_cpu_tally *tally;	/* on the CPU where it began, or NULL */
	u64 plain_ns;			/* if it is shorter, adding it to that tally is all */
	/* If plain_ns is 0: the row that it is a sample for, or NULL. */
	struct lm_row *sample;
	u32 weight, countdown;

	struct lm_thread holder;	/* the first one, for LOCKMOD_REASON_TASK */
	struct lm_stack stack;
};

struct lm_slot {
	struct task_struct *task;
	atomic_t displaced;	/* waits that hash here and lie further on */
};

struct lm_waits {
	struct lm_slot *slots;
	void *waits;
	unsigned long *left_out;	/* a bit for each pid */
	u64 multiplier;		/* random, or the order of waits would give addresses away */
	unsigned int shift;
	unsigned int nr;	/* of slots, with the spare ones */
};

extern struct lm_waits lm_waits;
extern atomic_t lm_waits_left_out;

static __always_inline struct lm_wait *lm_spin_wait(struct lm_cpu *cpu, size_t depth)
{
	return cpu->spin_waits + depth * lm_wait_size;
}

static __always_inline struct lm_wait *lm_wait_at(unsigned int slot)
{
	return lm_waits.waits + slot * lm_wait_size;
}

static __always_inline unsigned int lm_waits_home(struct task_struct *task)
{
	return (unsigned long)task * lm_waits.multiplier >> lm_waits.shift;
}

static __always_inline bool lm_waits_is_left_out(struct task_struct *task)
{
	return test_bit(task->pid, lm_waits.left_out);
}

struct lm_wait *lm_waits_find_displaced(unsigned int home, unsigned long lock);
struct lm_wait *lm_waits_claim_displaced(unsigned int home, unsigned long lock);
void lm_waits_leave_out(struct task_struct *task);
void lm_waits_end_left_out(struct task_struct *task);
void lm_waits_set_uncontended(bool value);
bool lm_waits_end_uncontended(void);

/* The next five run in the probes, on behalf of current. */
static __always_inline bool lm_waits_is_home(unsigned int home, unsigned long lock)
{
	return READ_ONCE(lm_waits.slots[home].task) == current && lm_wait_at(home)->lock == lock;
}

static __always_inline struct lm_wait *lm_waits_find(unsigned int home, unsigned long lock)
{
	if (lm_waits_is_home(home, lock))
		return lm_wait_at(home);
	return atomic_read(&lm_waits.slots[home].displaced) ? lm_waits_find_displaced(home, lock) : NULL;
}

static __always_inline struct lm_wait *lm_waits_claim(unsigned int home, unsigned long lock)
{
	/* Pairs with the release in lm_waits_free(). Fully ordered, for lm_sampler_watch(). */
	if (likely(!cmpxchg(&lm_waits.slots[home].task, NULL, current)))
		return lm_wait_at(home);
	return lm_waits_claim_displaced(home, lock);
}

static __always_inline void lm_waits_free_slot(unsigned int slot)
{
	/* Pairs with the cmpxchg of the next task to claim it. */
	smp_store_release(&lm_waits.slots[slot].task, NULL);
}

static __always_inline void lm_waits_free(unsigned int home, struct lm_wait *wait)
{
	if (unlikely(wait->slot != home))
		atomic_dec(&lm_waits.slots[home].displaced);
	lm_waits_free_slot(wait->slot);
}

/* Before a slot's contents change. */
static __always_inline void lm_wait_reuse(struct lm_wait *wait)
{
	WRITE_ONCE(wait->acquired, 0);
	/* Pairs with the second barrier in lm_wait_read_acquired(). */
	smp_wmb();
}

static __always_inline void lm_wait_open(struct lm_wait *wait)
{
	/* Pairs with the acquire in lm_wait_read(). */
	smp_store_release(&wait->seq, wait->seq + 1);
}

static __always_inline void lm_wait_close(struct lm_wait *wait)
{
	WRITE_ONCE(wait->seq, wait->seq + 1);
	/* Before the wait or the lock is reused. Pairs with lm_wait_still_open(). */
	smp_wmb();
}

static inline bool lm_wait_still_open(struct lm_wait *wait, unsigned int seq)
{
	/* Pairs with the barrier in lm_wait_close(). */
	smp_rmb();
	return READ_ONCE(wait->seq) == seq;
}

/* The parts of an open wait that never change. */
struct lm_wait_snapshot {
	unsigned int seq;
	unsigned long lock;
	struct task_struct *task;
	union lm_traits traits;
	u64 start;
};

bool lm_wait_read(struct lm_wait *wait, struct lm_wait_snapshot *snap);
u64 lm_wait_read_acquired(struct lm_wait *wait, struct task_struct *task, unsigned long lock,
			  union lm_traits *traits, struct lm_stack *stack);
struct lm_wait *lm_waits_next_of(struct task_struct *task, unsigned int *cursor);

#define lm_for_each_wait_of(wait, task, cursor) \
	for (cursor = 0; (wait = lm_waits_next_of(task, &(cursor)));)

static inline bool lm_waits_has(struct task_struct *task)
{
	const struct lm_slot *home = &lm_waits.slots[lm_waits_home(task)];
	unsigned int cursor = 0;

	return READ_ONCE(home->task) == task ||
	       (unlikely(atomic_read(&home->displaced)) && lm_waits_next_of(task, &cursor));
}

int lm_waits_init(void);
void lm_waits_uninit(void);

#endif
