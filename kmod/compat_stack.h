/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How each architecture's stacks are walked.
 *
 * lm_arch_unwind_copy() walks a copy of the stack of @task, which was switched out. The
 * words from @sp to @top are its live part, and those that pointed into it point into the
 * copy. stack_trace_save_tsk() would not do: 6.1 does not export it, and it drops the
 * locking functions.
 *
 * lm_arch_unwind_current() walks the stack that it runs on. In an interrupt or an NMI, if it
 * can, it stays out of what was interrupted. The frame-pointer unwinder dumps the stack to the
 * log when it finds a task switch there.
 *
 * lm_arch_unwind_interrupted() runs in an interrupt. It walks from the instruction that was
 * interrupted or, if that is in a @softirq, from the one that the softirq interrupted. It finds
 * nothing if it cannot tell. @trace is scratch space of LM_IRQ_TRACE_FRAMES.
 *
 * lm_arch_interrupted_user() runs in an interrupt, and tells whether that came in user space.
 *
 * The rest is for probe/unwind.c. lm_arch_task_frame() is the first frame record of a task that
 * is switched out. lm_arch_last_frame() is the highest place for a record on a task's stack,
 * and lm_arch_frame_is_last() tells whether the one at
 * @frame, which points at @next, ends the chain. lm_arch_frame_regs() gives the registers
 * that @next stands for, or NULL. Setting lm_arch_signature_bits() in a return address strips
 * its authentication code. lm_arch_find_irq_stack() runs in an interrupt that is no NMI, and
 * gives the bounds of the interrupt stack if it is on that.
 */
#ifndef LM_COMPAT_STACK_H
#define LM_COMPAT_STACK_H

#include "compat.h"

/* Room for the deepest stack that is kept, below an interrupt on top of a softirq. */
#define LM_IRQ_TRACE_FRAMES 124

#if defined(CONFIG_UNWINDER_ORC) || defined(CONFIG_UNWINDER_FRAME_POINTER) || defined(CONFIG_ARM64)
#define LM_WALKS_STACKS		true

static __always_inline unsigned long lm_arch_last_frame(struct task_struct *task)
{
	return (unsigned long)task_pt_regs(task) - 2 * sizeof(long);
}
#else
#define LM_WALKS_STACKS		false
#endif

#if defined(CONFIG_X86_64)
#include <asm/switch_to.h>
#include <asm/unwind.h>

/* Whether do_syscall_64() is called by the system call's entry itself. */
static inline bool lm_syscall_is_outermost(void)
{
#ifdef CONFIG_X86_FRED
	return !cpu_feature_enabled(X86_FEATURE_FRED);
#else
	return true;
#endif
}

/* The most words below a return address that are its caller's saved registers. */
#define LM_SAVED_REGISTERS	6
/* Code holds the low half of a static object's address as it is. */
#define LM_ADDRESSES_IN_CODE	true

static inline unsigned long lm_arch_task_sp(struct task_struct *task)
{
	return READ_ONCE(task->thread.sp);
}

/* A blank task for the unwinder, which complains only about current, and asks tracers. */
extern struct task_struct lm_bystander;

/*
 * Makes the kernel's unwinder walk the words from @begin to @end, and read nothing else. For any
 * other address it tries the task's own stack, which for the blank task begins at NULL. It enters
 * no stack twice, so marking them all as visited makes it fail there instead.
 */
static inline void lm_unwind_confine(struct unwind_state *state, unsigned long *begin,
				     unsigned long *end)
{
	state->stack_info = (struct stack_info){ .type = STACK_TYPE_TASK, .begin = begin, .end = end };
	state->stack_mask = ~0UL;
	state->task = &lm_bystander;
}

static inline unsigned int lm_arch_unwind_copy(struct task_struct *task, unsigned long *sp,
					       unsigned long *top, unsigned long *ips,
					       unsigned int max)
{
	struct inactive_task_frame *frame = (void *)sp;
	struct unwind_state state = {
		.ip = frame->ret_addr,
#if defined(CONFIG_UNWINDER_ORC)
		.sp = (unsigned long)(frame + 1),
		.bp = frame->bp,
#elif defined(CONFIG_UNWINDER_FRAME_POINTER)
		.bp = &frame->bp,
#endif
	};
	unsigned int nr = 0;

	lm_unwind_confine(&state, sp, top);
	/* Past code with no ORC data, the unwinder sets its error and goes on by guessing. */
	for (; nr < max && !unwind_done(&state) && !unwind_error(&state); unwind_next_frame(&state)) {
		unsigned long ip = unwind_get_return_address(&state);

		if (!ip)
			break;
		ips[nr++] = ip + !!unwind_get_entry_regs(&state, NULL);
	}
	return nr;
}

static inline unsigned int lm_arch_unwind_current(unsigned long *ips, unsigned int max)
{
	struct unwind_state state;
	unsigned int nr = 0;

	for (unwind_start(&state, current, NULL, NULL); nr < max && !unwind_done(&state);
	     unwind_next_frame(&state)) {
		bool interrupted = unwind_get_entry_regs(&state, NULL);
		unsigned long ip = unwind_get_return_address(&state);

		if (!ip || (interrupted && !in_task()))
			break;
		ips[nr++] = ip + interrupted;
	}
	return nr;
}

/* An IPI does not set get_irq_regs(), and FRED's entry is not in the kernel's entry text. */
static inline unsigned int lm_arch_unwind_interrupted(unsigned long *ips, unsigned int max,
						      bool softirq, unsigned long *trace)
{
	unsigned int entries = 0, wanted = 1 + softirq, nr = 0;
	struct unwind_state state;

	for (unwind_start(&state, current, NULL, NULL); !unwind_done(&state);
	     unwind_next_frame(&state)) {
		struct pt_regs *regs = unwind_get_entry_regs(&state, NULL);
		unsigned long ip;

		/* In a system call, the task ran the softirq itself, from local_bh_enable(). */
		if (regs && user_mode(regs))
			return entries < wanted && (long)regs->orig_ax < 0 ? 0 : nr;
		if (regs && entries++ < wanted)
			nr = 0;
		ip = entries && nr < max ? unwind_get_return_address(&state) : 0;
		if (ip)
			ips[nr++] = ip + !!regs;
		else if (entries >= wanted)
			return nr;
	}
	return entries < wanted && unwind_error(&state) ? 0 : nr;
}

static inline bool lm_arch_interrupted_user(void)
{
	struct unwind_state state;

	/* Most holders are in a system call, which spares the unwinding. */
	if ((long)task_pt_regs(current)->orig_ax >= 0)
		return false;
	unwind_start(&state, current, NULL, NULL);
	while (!unwind_done(&state) && !unwind_get_entry_regs(&state, NULL))
		unwind_next_frame(&state);
	return !unwind_done(&state) && user_mode(unwind_get_entry_regs(&state, NULL));
}

static __always_inline bool lm_arch_frame_is_last(struct task_struct *task, unsigned long frame,
						  unsigned long next)
{
	return frame == lm_arch_last_frame(task);
}

static __always_inline unsigned long lm_arch_task_frame(struct task_struct *task)
{
	return lm_arch_task_sp(task) + offsetof(struct inactive_task_frame, bp);
}

static __always_inline struct pt_regs *lm_arch_frame_regs(unsigned long next)
{
	return next & 1 ? (struct pt_regs *)(next - 1) : NULL;
}

static __always_inline unsigned long lm_arch_signature_bits(void)
{
	return 0;
}

static inline void lm_arch_find_irq_stack(unsigned long *begin, unsigned long *end)
{
	struct unwind_state state;

	unwind_start(&state, current, NULL, NULL);
	if (state.stack_info.type == STACK_TYPE_IRQ) {
		*begin = (unsigned long)state.stack_info.begin;
		*end = (unsigned long)state.stack_info.end;
	}
}
#else
#define LM_SAVED_REGISTERS	0
#define LM_ADDRESSES_IN_CODE	false

#if defined(CONFIG_ARM64)
#include <asm/stack_pointer.h>

static __always_inline bool lm_arch_frame_is_last(struct task_struct *task, unsigned long frame,
						  unsigned long next)
{
	return next == (unsigned long)&task_pt_regs(task)->stackframe;
}

static __always_inline unsigned long lm_arch_task_frame(struct task_struct *task)
{
	return READ_ONCE(task->thread.cpu_context.fp);
}

/* An exception leaves an ordinary record or, in newer kernels, one that breaks the chain. */
static __always_inline struct pt_regs *lm_arch_frame_regs(unsigned long next)
{
	return NULL;
}

static __always_inline unsigned long lm_arch_signature_bits(void)
{
	return GENMASK_ULL(63, vabits_actual);
}

/* Its address is not exported, but a mapped stack is aligned to its size. */
static inline void lm_arch_find_irq_stack(unsigned long *begin, unsigned long *end)
{
	if (IS_ENABLED(CONFIG_VMAP_STACK) &&
	    current_stack_pointer - (unsigned long)current->stack >= THREAD_SIZE) {
		*begin = round_down(current_stack_pointer, IRQ_STACK_SIZE);
		*end = *begin + IRQ_STACK_SIZE;
	}
}

static inline unsigned long lm_arch_task_sp(struct task_struct *task)
{
	return READ_ONCE(task->thread.cpu_context.sp);
}

static inline unsigned int lm_arch_unwind_copy(struct task_struct *task, unsigned long *sp,
					       unsigned long *top, unsigned long *ips,
					       unsigned int max)
{
	unsigned long *fp = (void *)sp + READ_ONCE(task->thread.cpu_context.fp) -
			    lm_arch_task_sp(task);
	unsigned int nr = 0;

	top -= sizeof(struct pt_regs) / sizeof(*top);
	while (nr < max && fp >= sp && fp <= top - 2 && IS_ALIGNED((unsigned long)fp, sizeof(*fp))) {
		ips[nr++] = fp[1] | lm_arch_signature_bits();
		sp = fp + 2;
		fp = (unsigned long *)fp[0];
	}
	return nr;
}
#else
static inline unsigned long lm_arch_task_sp(struct task_struct *task)
{
	return 0;
}

static inline unsigned int lm_arch_unwind_copy(struct task_struct *task, unsigned long *sp,
					       unsigned long *top, unsigned long *ips,
					       unsigned int max)
{
	return 0;
}
#endif

static inline unsigned int lm_arch_unwind_current(unsigned long *ips, unsigned int max)
{
	return stack_trace_save(ips, max, 0);
}

static inline unsigned int lm_arch_unwind_interrupted(unsigned long *ips, unsigned int max,
						      bool softirq, unsigned long *trace)
{
	struct pt_regs *regs = get_irq_regs();
	unsigned int nr = regs && !softirq ? stack_trace_save(trace, LM_IRQ_TRACE_FRAMES, 0) : 0, skip = 0;

	while (skip < nr && trace[skip] != instruction_pointer(regs))
		skip++;
	if (skip < nr)
		trace[skip]++;
	nr = min(nr - skip, max);
	memcpy(ips, trace + skip, nr * sizeof(*ips));
	return nr;
}

static inline bool lm_arch_interrupted_user(void)
{
	return get_irq_regs() && user_mode(get_irq_regs());
}
#endif

#endif
