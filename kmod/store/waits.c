// SPDX-License-Identifier: GPL-2.0
/* The table of sleeping waits: its memory, and the paths for a slot that is taken. */
#include <linux/log2.h>
#include <linux/random.h>
#include <linux/vmalloc.h>

#include "compat.h"
#include "lib/task.h"
#include "store/waits.h"

/* How far from its home a wait may lie. max_waits is at least this. */
#define REACH		64
#define SPARES		128
#define SPARES_PER_LOCK	4

struct lm_waits lm_waits __read_mostly;
atomic_t lm_waits_left_out ____cacheline_aligned;

/* With LM_FREE_MUTEXES_TRACED, a bit for each pid that is taking a mutex which it found free. */
static unsigned long *uncontended;

/* The slots in which a wait may lie: those within reach of @home, and then the spare ones. */
static unsigned int nth_slot(unsigned int home, unsigned int n)
{
	return n < REACH ? (home + n) & (lm_params.max_waits - 1) : lm_params.max_waits + n - REACH;
}

/* Probe context. */
struct lm_wait *lm_waits_find_displaced(unsigned int home, unsigned long lock)
{
	unsigned int n, slot;

	for (n = 1; n < REACH + SPARES; n++) {
		slot = nth_slot(home, n);
		if (READ_ONCE(lm_waits.slots[slot].task) == current &&
		    lm_wait_at(slot)->lock == lock)
			return lm_wait_at(slot);
	}
	return NULL;
}

/* Waits come and go meanwhile, so a lock can get a few more or fewer than its share. */
static unsigned int spares_of(unsigned long lock)
{
	unsigned int slot, nr = 0;

	for (slot = lm_params.max_waits; slot < lm_waits.nr && nr < SPARES_PER_LOCK; slot++)
		nr += READ_ONCE(lm_waits.slots[slot].task) &&
		      data_race(lm_wait_at(slot)->lock) == lock;	/* only a guide */
	return nr;
}

/* Probe context. */
struct lm_wait *lm_waits_claim_displaced(unsigned int home, unsigned long lock)
{
	unsigned int n, slot;

	for (n = 1; n < REACH + SPARES; n++) {
		if (n == REACH && spares_of(lock) == SPARES_PER_LOCK)
			break;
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

/* These two run in any context. */
void lm_waits_leave_out(struct task_struct *task)
{
	if (!test_and_set_bit(task->pid, lm_waits.left_out))
		atomic_inc(&lm_waits_left_out);
}

void lm_waits_end_left_out(struct task_struct *task)
{
	if (lm_waits_is_left_out(task) && test_and_clear_bit(task->pid, lm_waits.left_out))
		atomic_dec(&lm_waits_left_out);
}

/* These two run in the probes, on behalf of current. */
void lm_waits_set_uncontended(bool value)
{
	assign_bit(current->pid, uncontended, value);
}

bool lm_waits_end_uncontended(void)
{
	return test_and_clear_bit(current->pid, uncontended);
}

/* An exiting task waits for its last few locks after its parent and its cgroup may have gone. */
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

/*
 * Any context, on a live @task. If @wait was its own, and ended with it getting @lock, this
 * copies the traits and the stack and returns when that was. Otherwise it returns 0.
 */
u64 lm_wait_read_acquired(struct lm_wait *wait, struct task_struct *task, unsigned long lock,
			  union lm_traits *traits, struct lm_stack *stack)
{
	u64 acquired = READ_ONCE(wait->acquired);

	/* Pairs with the barrier in lm_wait_close(). */
	smp_rmb();
	/* The slot may be being reused, which is checked last. */
	if (data_race(wait->task != task || wait->lock != lock) ||
	    acquired <= READ_ONCE(task->start_time))
		return 0;
	*traits = data_race(wait->traits);	/* likewise */
	lm_stack_copy(stack, &wait->stack);
	/* Pairs with lm_wait_reuse(). */
	smp_rmb();
	return READ_ONCE(wait->acquired) == acquired ? acquired : 0;
}

/* Any context. The next slot that @task has claimed, or NULL. *@cursor starts at 0. */
struct lm_wait *lm_waits_next_of(struct task_struct *task, unsigned int *cursor)
{
	unsigned int home = lm_waits_home(task), slot;
	unsigned int reach = atomic_read(&lm_waits.slots[home].displaced) ? REACH + SPARES : 1;

	while (*cursor < reach) {
		slot = nth_slot(home, (*cursor)++);
		if (READ_ONCE(lm_waits.slots[slot].task) == task)
			return lm_wait_at(slot);
	}
	return NULL;
}

int lm_waits_init(void)
{
	unsigned int nr = lm_params.max_waits + SPARES, slot;
	size_t bitmap = BITS_TO_BYTES(PID_MAX_LIMIT), size;

	lm_wait_size = L1_CACHE_ALIGN(offsetof(struct lm_wait, stack) + lm_stack_room());
	lm_waits.multiplier = get_random_u64() | 1;
	lm_waits.shift = 64 - ilog2(lm_params.max_waits);
	lm_waits.nr = nr;
	size = nr * (sizeof(struct lm_slot) + lm_wait_size);
	lm_waits.slots = lm_alloc(size + (1 + LM_FREE_MUTEXES_TRACED) * bitmap, NUMA_NO_NODE);
	if (!lm_waits.slots)
		return -ENOMEM;
	lm_waits.waits = lm_waits.slots + nr;
	lm_waits.left_out = (void *)lm_waits.slots + size;
	if (LM_FREE_MUTEXES_TRACED)
		uncontended = (void *)lm_waits.left_out + bitmap;
	for (slot = 0; slot < nr; slot++)
		lm_wait_at(slot)->slot = slot;
	return 0;
}

void lm_waits_uninit(void)
{
	vfree(lm_waits.slots);
}
