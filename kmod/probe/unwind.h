/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LM_UNWIND_H
#define LM_UNWIND_H

#include "compat.h"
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

/* Takes a waiter's stack from where the probe returns to, so it must be inlined there. */
static __always_inline void lm_unwind(struct lm_cpu *cpu, struct lm_buffer *buffer,
				      struct lm_stack *stack)
{
	lm_count(buffer, LOCKMOD_COUNTER_UNWINDS);
	if (LM_WALKS_STACKS)
		lm_unwind_from(cpu, buffer, stack, (unsigned long)__builtin_frame_address(0));
	else
		lm_unwind_slowly(buffer, stack, _RET_IP_);
}

#endif
