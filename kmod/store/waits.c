// SPDX-License-Identifier: GPL-2.0
/* The table of sleeping waits: its memory, and the paths for a slot that is taken. */
#include <linux/log2.h>
#include <linux/random.h>
#include <linux/vmalloc.h>

#include "lib/task.h"
#include "store/waits.h"

/* How far from its home a wait may lie. max_waits is at least this. */
#define REACH 64

struct lm_waits lm_waits __read_mostly;
size_t lm_wait_size __read_mostly;

static unsigned int nth_slot(unsigned int home, unsigned int n)
{
	return (home + n) & (lm_params.max_waits - 1);
}

/* Probe context. */
struct lm_wait *lm_waits_find_displaced(unsigned int home, unsigned long lock)
{
	unsigned int n, slot;

	for (n = 1; n < REACH; n++) {
		slot = nth_slot(home, n);
		if (READ_ONCE(lm_waits.slots[slot].task) == current &&
		    lm_wait_at(slot)->lock == lock)
			return lm_wait_at(slot);
	}
	return NULL;
}

/* Probe context. */
struct lm_wait *lm_waits_claim_displaced(unsigned int home)
{
	unsigned int n, slot;

	for (n = 1; n < REACH; n++) {
		slot = nth_slot(home, n);
		/* Ordered as in lm_waits_claim(). */
		if (!READ_ONCE(lm_waits.slots[slot].task) &&
		    !cmpxchg(&lm_waits.slots[slot].task, NULL, current)) {
			atomic_inc(&lm_waits.slots[home].displaced);
			return lm_wait_at(slot);
		}
	}
	return NULL;
}

/* A task that oopses while it waits leaves the wait open, and its memory to another task. */
static bool waiter_alive(const struct lm_wait_snapshot *snap)
{
	struct task_struct *task = snap->task;

	/* An idle task cannot be found by its pid, and is never freed. */
	if (task == READ_ONCE(lm_cpu_get(snap->traits.cpu)->idle))
		return true;
	return lm_task_alive(task) && READ_ONCE(task->start_time) <= snap->start;
}

/* Any context, with interrupts off. Returns false unless a live task is in this wait. */
bool lm_wait_read(struct lm_wait *wait, struct lm_wait_snapshot *snap)
{
	/* Pairs with the release in lm_wait_open(). */
	unsigned int seq = smp_load_acquire(&wait->seq);

	if (!(seq & 1))
		return false;
	/* The wait may be ending, which is checked next. */
	data_race(*snap = ((struct lm_wait_snapshot){
		seq, wait->lock, wait->task, wait->traits, wait->start
	}));
	return lm_wait_still_open(wait, seq) && waiter_alive(snap);
}

bool lm_waits_has(struct task_struct *task)
{
	unsigned int home = lm_waits_home(task), n;

	for (n = 0; n < REACH; n++)
		if (READ_ONCE(lm_waits.slots[nth_slot(home, n)].task) == task)
			return true;
	return false;
}

int lm_waits_init(void)
{
	unsigned int nr = lm_params.max_waits, slot;

	lm_wait_size = L1_CACHE_ALIGN(offsetof(struct lm_wait, stack) + lm_stack_room());
	lm_waits.multiplier = get_random_u64() | 1;
	lm_waits.shift = 64 - ilog2(nr);
	lm_waits.slots = lm_alloc(nr * (sizeof(struct lm_slot) + lm_wait_size), NUMA_NO_NODE);
	if (!lm_waits.slots)
		return -ENOMEM;
	lm_waits.waits = lm_waits.slots + nr;
	for (slot = 0; slot < nr; slot++)
		lm_wait_at(slot)->slot = slot;
	return 0;
}

void lm_waits_uninit(void)
{
	vfree(lm_waits.slots);
}
