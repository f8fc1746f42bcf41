/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The identity of tasks. All of this runs in any context, with interrupts off,
 * on current or on a task that was alive since they were turned off.
 */
#ifndef LM_TASK_H
#define LM_TASK_H

#include <linux/sched.h>

#include "compat.h"
#include "record.h"

static __always_inline u64 lm_identity_digest(u64 start, u32 tid, u64 comm0, u64 comm1,
					      u64 cgroup)
{
	return lm_mix(start, comm0) + lm_mix(comm1, cgroup ^ (u64)tid << 32);
}

/* The digest that lm_waiter_describe() would give. It stands for the process too. */
static __always_inline u64 lm_waiter_digest(struct task_struct *task)
{
	u64 comm[2];

	data_race(memcpy(comm, task->comm, sizeof(comm)));
	return lm_identity_digest(task->start_time, task->pid, comm[0], comm[1],
				  lm_cgroup_id(lm_task_cgroup(task)));
}

void lm_waiter_describe(struct lm_thread *thread, struct task_struct *task);
void lm_holder_describe(struct lm_thread *thread, struct task_struct *task);

u64 lm_process_digest(struct task_struct *task);
size_t lm_process_size(struct task_struct *task);
void lm_process_describe(struct lm_process *process, size_t size, struct task_struct *task);

#endif
