// SPDX-License-Identifier: GPL-2.0
/*
 * Takes a waiter's stack without the kernel's unwinder where it can, and checks some of the
 * results against that. All of it runs in probe context.
 */
#include "lib/code.h"
#include "probe/doubts.h"
#include "probe/rules.h"
#include "probe/unwind.h"

#ifdef CONFIG_UNWINDER_ORC
#include "probe/walk_orc.h"
#else
#include "probe/walk_fp.h"
#endif

static noinline void miss(struct lm_cpu *cpu, struct lm_buffer *buffer, struct lm_stack *stack,
			  unsigned long frame)
{
	lm_unwind_slowly(buffer, stack, lm_stack_word(frame + 8) | lm_arch_signature_bits());
	if (!lm_params.unwind_cache)
		return;
	if (!in_task() && !in_nmi() && !lm_on_irq_stack(cpu, frame))
		lm_arch_find_irq_stack(&cpu->irq_stack, &cpu->irq_stack_end);
	lm_rules_learn(stack->ips, lm_stack_depth(stack));
}

static bool agrees(const struct lm_stack *stack, const struct lm_stack *truth)
{
	unsigned int nr = lm_stack_depth(truth);

	if (nr > lm_stack_depth(stack) || memcmp(truth->ips, stack->ips, nr * sizeof(truth->ips[0])))
		return false;
	if (nr == lm_stack_depth(stack))
		return truth->rec.digest == stack->rec.digest;
	/* The kernel stops at generated code that has no symbol, such as a seccomp filter. */
	return lm_is_loaded_code((void *)stack->ips[nr]) && !lm_module_at(stack->ips[nr]);
}

static noinline void check(struct lm_buffer *buffer, struct lm_stack *stack)
{
	struct lm_stack truth;

	lm_stack_save_waiter(&truth, stack->ips[0]);
	lm_count(buffer, LOCKMOD_COUNTER_CHECKED_UNWINDS);
	if (agrees(stack, &truth))
		return;
	lm_count(buffer, LOCKMOD_COUNTER_WRONG_UNWINDS);
	lm_doubts_add(stack, &truth);
	lm_stack_copy(stack, &truth);
}

/* @frame is the probe's frame pointer. With the cache off, every walk fails. */
void lm_unwind_from(struct lm_cpu *cpu, struct lm_buffer *buffer, struct lm_stack *stack,
		    unsigned long frame)
{
	if (unlikely(!lm_walk(cpu, stack, frame) || lm_is_doubted(stack)))
		miss(cpu, buffer, stack, frame);
	else if (unlikely(!(--cpu->unwinds & (lm_params.unwind_check - 1))))
		check(buffer, stack);
}

/* Leaves a brief stack, or returns false if that needs the kernel's unwinder. */
bool __lm_unwind_to_caller(struct lm_cpu *cpu, struct lm_stack *stack, unsigned long frame)
{
	return lm_walk_to_caller(cpu, stack, frame) && likely(!lm_is_doubted(stack));
}

bool __lm_unwind_site_blocks(unsigned long frame)
{
	return lm_walk_to_site(frame) == LM_ROLE_BLOCKS;
}

bool lm_unwind_sleeper_cached(struct lm_stack *stack, struct task_struct *task, unsigned int max)
{
	return lm_walk_sleeper(stack, task, max) && likely(!lm_is_doubted(stack));
}

static noinline void check_sleeper(struct lm_cpu *cpu, struct lm_buffer *buffer, struct lm_stack *stack,
				   struct task_struct *task)
{
	struct lm_stack truth;

	if (!lm_stack_save_task(&truth, task, lm_task_switches(task), &cpu->raw) || agrees(stack, &truth))
		return;
	lm_count(buffer, LOCKMOD_COUNTER_WRONG_UNWINDS);
	lm_doubts_add(stack, &truth);
	lm_stack_copy(stack, &truth);
}

void __lm_unwind_sleeper(struct lm_cpu *cpu, struct lm_buffer *buffer, struct lm_stack *stack,
			 struct task_struct *task)
{
	if (unlikely(!lm_unwind_sleeper_cached(stack, task, lm_params.frames))) {
		lm_stack_save_task(stack, task, lm_task_switches(task), &cpu->raw);
		if (lm_params.unwind_cache)
			lm_rules_learn(stack->ips, lm_stack_depth(stack));
	} else if (unlikely(!(--cpu->sleeper_unwinds & (lm_params.unwind_check - 1)))) {
		check_sleeper(cpu, buffer, stack, task);
	}
}
