/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The walk of unwind.c on kernels that keep frame pointers.
 *
 * A frame record is two words: the address of the caller's record, and the return address.
 * The chain is followed only upwards and within a known stack. One that does not end where
 * the kernel ends it, or that may hold a tracer's trampoline, goes to the kernel's unwinder.
 */
#ifndef LM_WALK_FP_H
#define LM_WALK_FP_H

#include "lib/code.h"
#include "probe/unwind.h"

#define RECORD_SIZE	(2 * sizeof(long))

struct walk {
	unsigned long frame, next;	/* the last record read, and what it points at */
	unsigned long *out, *end;
	u64 digest;
};

static __always_inline void record(struct walk *w, unsigned long ip)
{
	*w->out++ = ip;
	w->digest = lm_mix_frame(w->digest, ip);
}

/*
 * Follows the chain from w->next, which is a record no higher than @last. Returns true when
 * there are enough frames, and false at a record that does not point at another such.
 */
static __always_inline bool follow(struct walk *w, unsigned long last)
{
	unsigned long signature = lm_arch_signature_bits();

	do {
		w->frame = w->next;
		w->next = lm_stack_word(w->frame);
		record(w, lm_stack_word(w->frame + sizeof(long)) | signature);
		if (unlikely(w->next <= w->frame || w->next > last || w->next % sizeof(long)))
			return false;
	} while (w->out != w->end);
	return true;
}

static __always_inline bool is_record(unsigned long frame, unsigned long first, unsigned long last)
{
	return frame >= first && frame <= last && IS_ALIGNED(frame, sizeof(long));
}

/* Goes on from the registers that an exception saved. Returns false if it cannot. */
static __always_inline bool cross_exception(struct walk *w, unsigned long last)
{
	struct pt_regs *regs = lm_arch_frame_regs(w->next);

	if (!regs || !is_record((unsigned long)regs, w->frame + RECORD_SIZE, last - sizeof(*regs)) ||
	    w->out == w->end || user_mode(regs))
		return false;
	record(w, instruction_pointer(regs) + 1);
	w->next = frame_pointer(regs);
	return is_record(w->next, (unsigned long)(regs + 1), last);
}

/* From w->next, which is a record on the stack of @task. */
static __always_inline bool follow_to_end(struct walk *w, struct lm_stack *stack,
					  struct task_struct *task)
{
	unsigned long last = lm_arch_last_frame(task);

	while (!follow(w, last) && !lm_arch_frame_is_last(task, w->frame, w->next)) {
		if (!cross_exception(w, last))
			return false;
		if (w->out == w->end)
			break;
	}

	stack->rec.digest = w->digest;
	stack->rec.size = (void *)w->out - (void *)stack;
	stack->rec.kind = LM_REC_STACK;
	return true;
}

/* The stack ends at the interrupt's entry, which may be back on the task's stack. */
static noinline bool walk_interrupt(struct lm_cpu *cpu, struct lm_stack *stack, unsigned long frame)
{
	struct walk w = { .next = frame, .out = stack->ips, .end = stack->ips + lm_params.frames };
	unsigned long first = (unsigned long)current->stack, last = lm_arch_last_frame(current);
	unsigned int nr;
	bool full = false;

	if (lm_on_irq_stack(cpu, frame))
		full = follow(&w, cpu->irq_stack_end - RECORD_SIZE);
	if (w.out != w.end && is_record(w.next, first, last))
		full = follow(&w, last);
	if (w.out == stack->ips)
		return false;
	nr = filter_irq_stacks(stack->ips, w.out - stack->ips);
	lm_stack_seal(stack, nr);
	/* FRED's entry is not in the kernel's entry text, and is known by the registers it saves. */
	return full || lm_arch_frame_regs(w.next) || lm_ip_is_entry(stack->ips[nr - 1]);
}

/* Reads nothing outside the stack that it is on. Returns false if that is not enough. */
static __always_inline bool lm_walk(struct lm_cpu *cpu, struct lm_stack *stack, unsigned long frame)
{
	struct walk w = { .next = frame, .out = stack->ips, .end = stack->ips + lm_params.frames };
	unsigned long last = lm_arch_last_frame(current);

	if (unlikely(!lm_params.unwind_cache || lm_task_has_trampolines(current)))
		return false;
	if (unlikely(!in_task()))
		return walk_interrupt(cpu, stack, frame);
	/* The first task began in code that has been freed, which the kernel may leave out. */
	if (unlikely(frame < (unsigned long)current->stack || frame > last ||
		     current == &init_task))
		return false;
	return follow_to_end(&w, stack, current);
}

/* As lm_walk(), for @max frames of a @task that is switched out and cannot run. */
static __always_inline bool lm_walk_sleeper(struct lm_stack *stack, struct task_struct *task,
					    unsigned int max)
{
	struct walk w = { .next = lm_arch_task_frame(task), .out = stack->ips, .end = stack->ips + max };
	unsigned long last = lm_arch_last_frame(task);

	if (unlikely(!lm_params.unwind_cache || lm_task_has_trampolines(task) ||
		     !is_record(w.next, (unsigned long)task->stack, last)))
		return false;
	return follow_to_end(&w, stack, task);
}

/* The role of the first frame past the scheduler, from the @frame of a probe on current's own stack. */
static __always_inline unsigned int lm_walk_to_site(unsigned long frame)
{
	unsigned long last = lm_arch_last_frame(current), next;
	unsigned int role;

	for (;; frame = next) {
		role = lm_function_role((lm_stack_word(frame + sizeof(long)) | lm_arch_signature_bits()) - 1);
		if (role != LM_ROLE_SCHEDULES)
			return role;
		next = lm_stack_word(frame);
		if (unlikely(!is_record(next, frame + 1, last)))
			return LM_ROLE_NONE;
	}
}

/* As lm_walk(), up to the first frame that is no locking function. */
static __always_inline bool lm_walk_to_caller(struct lm_cpu *cpu, struct lm_stack *stack,
					      unsigned long frame)
{
	unsigned long last = lm_arch_last_frame(current), signature = lm_arch_signature_bits();
	struct walk w = { .frame = frame, .out = stack->ips };

	if (unlikely(!lm_params.unwind_cache || lm_task_has_trampolines(current)))
		return false;
	if (unlikely(frame < (unsigned long)current->stack || frame > last)) {
		if (!lm_on_irq_stack(cpu, frame))
			return false;
		last = cpu->irq_stack_end - RECORD_SIZE;
	}
	for (;; w.frame = w.next) {
		record(&w, lm_stack_word(w.frame + sizeof(long)) | signature);
		if (!lm_function_locks(w.out[-1] - 1))
			break;
		w.next = lm_stack_word(w.frame);
		if (unlikely(!is_record(w.next, w.frame + 1, last) ||
			     w.out == stack->ips + LM_BRIEF_FRAMES))
			return false;
	}
	lm_stack_end_brief(stack, w.out, w.digest);
	return true;
}

#endif
