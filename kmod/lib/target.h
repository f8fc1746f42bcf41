/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds what a sleeping task waits for, from the wait-queue entry on its stack.
 *
 * A stack is full of stale pointers, so nothing is believed unless it is reached from an entry
 * that names the task and is still on its queue. Any context, with interrupts off. The answer
 * holds only if the task slept throughout.
 */
#ifndef LM_TARGET_H
#define LM_TARGET_H

#include "lib/stack.h"

struct lm_target {
	u32 disk;	/* or 0 */

	/* Leads to the blocker, for serve/blockers.c. At most one is set. */
	void *journal;
	void *file_lock;
	struct work_struct *barrier;	/* that flush_work() has queued */
};

/*
 * @raw is a copy of the stack of @task, and @stack its frames. @bio_disk is the disk of the bio
 * that it submitted just before it slept, or 0. The object's size is 0 if it is not known.
 */
void lm_target_find(struct lm_target *target, struct lm_object *object, struct task_struct *task,
		    u32 bio_disk, const struct lm_raw_stack *raw, const struct lm_stack *stack);

#endif
