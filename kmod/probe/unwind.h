/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LM_UNWIND_H
#define LM_UNWIND_H

#include "compat_stack.h"
#include "lib/stack.h"
#include "store/cpu.h"

static __always_inline unsigned long lm_stack_word(unsigned long address)
{
	return *(unsigned long *)address;
}

static __always_inline bool lm_on_irq_stack(struct lm_cpu *cpu, unsigned long address)
{
	return address >= cpu->irq_stack && address < cpu->irq_stack_end;
}

static __always_inline void lm_unwind_slowly(struct lm_buffer *buffer, struct lm_stack *stack,
					     unsigned long first_ip)
{
	lm_stack_save_waiter(stack, first_ip);
	lm_count(buffer, LOCKMOD_COUNTER_SLOW_UNWINDS);
	if (!stack->rec.digest)
		lm_count(buffer, LOCKMOD_COUNTER_NO_STACK);
}

void lm_unwind_from(struct lm_cpu *cpu, struct lm_buffer *buffer, struct lm_stack *stack,
		    unsigned long frame);
bool __lm_unwind_to_caller(struct lm_cpu *cpu, struct lm_stack *stack, unsigned long frame);

bool __lm_unwind_site_blocks(unsigned long frame);
bool lm_unwind_sleeper_cached(struct lm_stack *stack, struct task_struct *task, unsigned int max);
void __lm_unwind_sleeper(struct lm_cpu *cpu, struct lm_buffer *buffer, struct lm_stack *stack,
			 struct task_struct *task);

/* Where a stack is to start: with the caller of the function that this is inlined in. */
static __always_inline unsigned long lm_probe_frame(void)
{
	return LM_WALKS_STACKS ? (unsigned long)__builtin_frame_address(0) : _RET_IP_;
}

static __always_inline bool lm_unwind_to_caller(struct lm_cpu *cpu, struct lm_stack *stack,
						unsigned long frame)
{
	return LM_WALKS_STACKS && __lm_unwind_to_caller(cpu, stack, frame);
}

static __always_inline void lm_unwind_at(struct lm_cpu *cpu, struct lm_buffer *buffer,
					 struct lm_stack *stack, unsigned long frame)
{
	lm_count(buffer, LOCKMOD_COUNTER_UNWINDS);
	if (LM_WALKS_STACKS)
		lm_unwind_from(cpu, buffer, stack, frame);
	else
		lm_unwind_slowly(buffer, stack, frame);
}

static __always_inline void lm_unwind(struct lm_cpu *cpu, struct lm_buffer *buffer,
				      struct lm_stack *stack)
{
	lm_unwind_at(cpu, buffer, stack, lm_probe_frame());
}

/* In sched_switch: whether the function that called the scheduler is one that blocks. */
static __always_inline bool lm_unwind_site_blocks(unsigned long frame)
{
	return LM_WALKS_STACKS && __lm_unwind_site_blocks(frame);
}

/* These two are for a @task that is switched out, and whose pi_lock is held. */
static __always_inline void lm_unwind_sleeper(struct lm_cpu *cpu, struct lm_buffer *buffer,
					      struct lm_stack *stack, struct task_struct *task)
{
	if (LM_WALKS_STACKS)
		__lm_unwind_sleeper(cpu, buffer, stack, task);
	else
		lm_stack_seal(stack, 0);
}

/* Leaves a brief stack of up to @max frames, or an empty one if that needs the kernel's unwinder. */
static __always_inline void lm_unwind_sleeper_briefly(struct lm_stack *stack, struct task_struct *task,
						      unsigned int max)
{
	if (LM_WALKS_STACKS && lm_unwind_sleeper_cached(stack, task, max))
		lm_stack_end_brief(stack, (void *)stack + stack->rec.size, stack->rec.digest);
	else
		lm_stack_seal(stack, 0);
}

#endif
