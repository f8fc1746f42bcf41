/* SPDX-License-Identifier: GPL-2.0 */
/* Stacks from the kernel's unwinder. Each function leaves an empty stack if it fails. */
#ifndef LM_STACK_H
#define LM_STACK_H

#include <linux/sched.h>

#include "compat_stack.h"
#include "lib/record.h"

/* Changes whenever a task is switched out. */
static inline unsigned long lm_task_switches(struct task_struct *task)
{
	unsigned long switches = READ_ONCE(task->nvcsw) + READ_ONCE(task->nivcsw);

	/* Before whatever lm_task_stayed_out() is to vouch for. */
	smp_rmb();
	return switches;
}

static inline bool lm_task_on_cpu(struct task_struct *task)
{
	/* Pairs with the release in finish_task(): the task's saved state is whole. */
	return smp_load_acquire(&task->on_cpu);
}

/* Whether @task has been off its CPU ever since lm_task_switches() returned @switches. */
static inline bool lm_task_stayed_out(struct task_struct *task, unsigned long switches)
{
	/* Pairs with the scheduler's barriers: a task that ran has changed one of these. */
	smp_rmb();
	return !lm_task_on_cpu(task) && lm_task_switches(task) == switches;
}

/* The live part of another task's stack: the first nr words, from its stack pointer up. */
struct lm_raw_stack {
	unsigned int nr;
	unsigned long words[THREAD_SIZE / sizeof(long)];
};

unsigned int lm_stack_role(const struct lm_stack *stack, unsigned int first, unsigned int last);
bool lm_sleeper_role(struct task_struct *task, unsigned int *role);
bool lm_ip_is_entry(unsigned long ip);
bool lm_words_point_at(const unsigned long *words, unsigned int nr, unsigned long address,
		       unsigned long below);
bool lm_registers_point_at(const struct lm_stack *stack, unsigned int frame,
			   const unsigned long *words, unsigned int nr, unsigned long address,
			   unsigned long below);
void lm_stack_save_waiter(struct lm_stack *stack, unsigned long first_ip);
void lm_stack_save_interrupted(struct lm_stack *stack, unsigned long *trace);
void lm_stack_save_interrupted_task(struct lm_stack *stack, unsigned long *trace);
bool lm_stack_copy_raw(struct lm_raw_stack *raw, struct task_struct *task);
bool lm_stack_save_task(struct lm_stack *stack, struct task_struct *task, unsigned long switches,
			struct lm_raw_stack *raw);

#endif
