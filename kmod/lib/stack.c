// SPDX-License-Identifier: GPL-2.0
/* Takes the stack of a waiter, of a running holder and of a task that is switched out. */
#include <linux/hardirq.h>
#include <linux/stacktrace.h>

#include "compat_stack.h"
#include "lib/code.h"
#include "lib/peek.h"
#include "lib/stack.h"

#ifdef CONFIG_X86_64
struct task_struct lm_bystander = {
#ifdef CONFIG_FUNCTION_GRAPH_TRACER
	.curr_ret_stack = -1,	/* at 0, the tracer would read its first entry */
#endif
};
#endif

/* Enough to get through the scheduler and the functions that wait or wake. */
#define TOP_FRAMES 10
/* __schedule(), schedule() and its caller, and room for what they have on the stack. */
#define SLEEP_FRAMES 3
#define SLEEP_WORDS 96

/* Its body keeps it from being merged with another function, whose name it would get. */
noinline void lm_frames_not_sampled(void)
{
	WARN_ON_ONCE(1);
}

/* The innermost role from @first to @last among the top frames, or LM_ROLE_NONE. */
unsigned int lm_stack_role(const struct lm_stack *stack, unsigned int first, unsigned int last)
{
	unsigned int nr = min_t(unsigned int, lm_stack_depth(stack), TOP_FRAMES), role, i;

	for (i = 0; i < nr; i++) {
		role = lm_function_role(stack->ips[i] - 1);
		if (role >= first && role <= last)
			return role;
	}
	return LM_ROLE_NONE;
}

/* Whether @ip is in the entry code of an interrupt, an exception or a softirq. */
bool lm_ip_is_entry(unsigned long ip)
{
	unsigned long ips[] = { ip, 0 };

	return filter_irq_stacks(ips, ARRAY_SIZE(ips)) == 1;
}

/* Whether a word is @address, or at most @below less. The words may be those of a live stack. */
bool lm_words_point_at(const unsigned long *words, unsigned int nr, unsigned long address,
		       unsigned long below)
{
	while (nr--)
		if (address - READ_ONCE_NOCHECK(words[nr]) <= below)
			return true;
	return false;
}

/*
 * Likewise, for the registers that are saved below the return addresses of @stack, from @frame on.
 * The rest of a frame may hold what an earlier call left there.
 */
bool lm_registers_point_at(const struct lm_stack *stack, unsigned int frame,
			   const unsigned long *words, unsigned int nr, unsigned long address,
			   unsigned long below)
{
	unsigned int saved, i;

	if (!LM_SAVED_REGISTERS)
		return lm_words_point_at(words, nr, address, below);
	for (i = 0; i < nr && frame < lm_stack_depth(stack); i++) {
		/* An interrupted instruction is stored plus one. */
		if (stack->ips[frame] - READ_ONCE_NOCHECK(words[i]) > 1)
			continue;
		saved = min_t(unsigned int, i, LM_SAVED_REGISTERS);
		if (lm_words_point_at(words + i - saved, saved, address, below))
			return true;
		frame++;
	}
	return false;
}

/*
 * How many frames come before the first return address that a tracer has replaced by its
 * trampoline. Only @task itself can safely ask for the true one, and even it gets no answer where
 * a kretprobe and the graph tracer have both hooked a function.
 */
static unsigned int frames_above_trampoline(struct task_struct *task, const unsigned long *ips,
					    unsigned int nr)
{
	unsigned int i;

	if (!lm_task_has_trampolines(task))
		return nr;
	for (i = 0; i < nr; i++)
		if (lm_function_role(ips[i]) == LM_ROLE_TRAMPOLINE &&
		    lm_function_role(ips[i] - 1) != LM_ROLE_TRAMPOLINE)
			break;
	return i;
}

/*
 * Probe context. The stack starts at @first_ip, where the probe will return to. In an
 * interrupt it ends at the entry, so that whatever was interrupted adds no keys.
 */
void lm_stack_save_waiter(struct lm_stack *stack, unsigned long first_ip)
{
	unsigned int max = lm_params.frames + LM_OWN_FRAMES, own = 0, nr;
	unsigned long *ips = stack->ips;

	nr = lm_arch_unwind_current(ips, max);
	while (own < nr && ips[own] != first_ip)
		own++;
	nr = frames_above_trampoline(current, ips + own, min(nr - own, lm_params.frames));
	memmove(ips, ips + own, nr * sizeof(*ips));

	if (!in_task())
		nr = filter_irq_stacks(ips, nr);
	lm_stack_seal(stack, nr);
}

static void save_interrupted(struct lm_stack *stack, bool softirq, unsigned long *trace)
{
	unsigned int nr = lm_arch_unwind_interrupted(stack->ips, lm_params.frames, softirq, trace);

	lm_stack_seal(stack, frames_above_trampoline(current, stack->ips, nr));
}

/*
 * Hard interrupt context: the stack from the instruction that was interrupted, even if that is a
 * softirq's. @trace is scratch space of LM_IRQ_TRACE_FRAMES.
 */
void lm_stack_save_interrupted(struct lm_stack *stack, unsigned long *trace)
{
	save_interrupted(stack, false, trace);
}

/* Likewise, from where this interrupt, or one whose softirqs are running, found the task. */
void lm_stack_save_interrupted_task(struct lm_stack *stack, unsigned long *trace)
{
	/* On PREEMPT_RT a softirq is a holder like any other. */
	save_interrupted(stack, !IS_ENABLED(CONFIG_PREEMPT_RT) && in_serving_softirq(), trace);
}

/*
 * A task can wake, exit and lose its stack at any time. No grace period keeps that mapped,
 * and the unwinder's loads cannot fault, so it is given a copy.
 */
static unsigned int copy_top(unsigned long *words, size_t room, struct task_struct *task)
{
	unsigned long sp = lm_arch_task_sp(task);
	unsigned long size = (unsigned long)READ_ONCE(task->stack) + THREAD_SIZE - sp;
	unsigned int i;

	if (size > THREAD_SIZE || size < sizeof(struct pt_regs))
		return 0;
	size = min(size, room);
	if (!lm_peek_stack(words, sp, size))
		return 0;
	for (i = 0; i < size / sizeof(long); i++)
		if (words[i] - sp < size)
			words[i] += (unsigned long)words - sp;
	return i;
}

bool lm_stack_copy_raw(struct lm_raw_stack *raw, struct task_struct *task)
{
	raw->nr = copy_top(raw->words, sizeof(raw->words), task);
	return raw->nr;
}

/* Not inlined, so that the copy is off the stack before any symbol is looked up. */
static noinline unsigned int unwind_top(struct task_struct *task, unsigned long *ips)
{
	unsigned long switches = lm_task_switches(task), words[SLEEP_WORDS];
	unsigned int nr = lm_task_on_cpu(task) ? 0 : copy_top(words, sizeof(words), task);

	if (!nr || !lm_task_stayed_out(task, switches))
		return 0;
	return lm_arch_unwind_copy(task, words, words + nr, ips, SLEEP_FRAMES);
}

/*
 * Any context, in an RCU section. Gives the role of the function in which @task has called
 * schedule(). Returns false if that cannot be told.
 */
bool lm_sleeper_role(struct task_struct *task, unsigned int *role)
{
	unsigned long ips[SLEEP_FRAMES];

	if (frames_above_trampoline(task, ips, unwind_top(task, ips)) < SLEEP_FRAMES)
		return false;
	*role = lm_function_role(ips[SLEEP_FRAMES - 1] - 1);
	return true;
}

/* Any context, in an RCU section. Succeeds, and fills @raw, only if lm_task_stayed_out(). */
bool lm_stack_save_task(struct lm_stack *stack, struct task_struct *task, unsigned long switches,
			struct lm_raw_stack *raw)
{
	unsigned int nr = 0;

	if (!lm_task_on_cpu(task) && lm_stack_copy_raw(raw, task) && lm_task_stayed_out(task, switches))
		nr = lm_arch_unwind_copy(task, raw->words, raw->words + raw->nr, stack->ips,
					 lm_params.frames);
	nr = frames_above_trampoline(task, stack->ips, nr);
	if (!lm_task_stayed_out(task, switches))
		nr = 0;
	lm_stack_seal(stack, nr);
	return nr;
}
