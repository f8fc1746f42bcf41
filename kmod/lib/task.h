/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The identity of tasks. All of this runs in any context, with interrupts off,
 * on current or on a task that was alive since they were turned off.
 */
#ifndef LM_TASK_H
#define LM_TASK_H

#include <linux/sched.h>

#include "compat.h"
#include "lib/detail.h"

static __always_inline u64 lm_identity_digest(u64 start, u32 tid, u64 comm0, u64 comm1,
					      u64 cgroup)
{
	return lm_mix(start, comm0) + lm_mix(comm1, cgroup ^ (u64)tid << 32);
}

static __always_inline u64 lm_task_digest(struct task_struct *task, u32 tid, u64 cgroup)
{
	u64 *comm = (u64 *)task->comm;

	/* A rename that tears the name only costs a row. */
	return data_race(lm_identity_digest(task->start_time, tid, get_unaligned(comm),
					    get_unaligned(comm + 1), cgroup));
}

/* The digest that lm_waiter_describe() would give. It stands for the process too. */
static __always_inline u64 lm_waiter_digest(struct task_struct *task)
{
	return lm_task_digest(task, task->pid, lm_cgroup_id(lm_task_cgroup(task)));
}

/*
 * The digest that lm_holder_describe() would give, if @task is a task; else anything.
 * Only for the owner of a mutex or an rwsem, which the kernel follows too, to spin on it.
 */
static __always_inline u64 lm_holder_digest_nofault(struct task_struct *task)
{
	u64 start = 0, comm0 = 0, comm1 = 0;
	u32 tid = 0;

	if (unlikely(!lm_in_direct_map(task)))
		return 0;
	pagefault_disable();
	__get_kernel_nofault(&start, &task->start_time, u64, fault);
	__get_kernel_nofault(&tid, &task->pid, u32, fault);
	__get_kernel_nofault(&comm0, &task->comm[0], u64, fault);
	__get_kernel_nofault(&comm1, &task->comm[sizeof(u64)], u64, fault);
fault:
	pagefault_enable();
	return lm_identity_digest(start, tid, comm0, comm1, 0);
}

/* Process context. The task with the lowest tid from *@tid on, with a reference, or NULL. */
struct task_struct *lm_task_next(pid_t *tid);

struct task_struct *lm_task_find(pid_t tid);
bool lm_task_alive(struct task_struct *task);
bool lm_task_leaving(struct task_struct *task);

struct task_struct *lm_task_leader(struct task_struct *task);
void lm_cgroup_path(struct cgroup *cgroup, char *path, size_t size);

void lm_waiter_describe(struct lm_thread *thread, struct task_struct *task);
void lm_holder_describe(struct lm_thread *thread, struct task_struct *task);

void lm_sched_describe(struct lm_sched *sched, struct task_struct *task, bool in_wait);

u64 lm_process_digest(struct task_struct *task);
size_t lm_process_size(struct task_struct *task);
void lm_process_describe(struct lm_process *process, size_t size, struct task_struct *task);

void lm_detail_set_waiter(struct lm_detail *detail, struct task_struct *task);
void lm_detail_set_holder(struct lm_detail *detail, struct task_struct *task);

#endif
