/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The cached ORC unwinder.
 *
 * The way from a frame to its caller depends only on the frame's return address.
 * Finding that rule is what makes the kernel's unwinder slow, so it is learnt once
 * and kept in a word. Every frame of every stack is still looked up, so a result is
 * exact; what the cache does not know goes to the kernel's unwinder.
 *
 * The walk is inlined into the probe, which spares it the probe's own frames.
 */
#ifndef LM_UNWIND_H
#define LM_UNWIND_H

#include "cpu.h"
#include "stack.h"

#ifdef CONFIG_UNWINDER_ORC
#include <linux/bitfield.h>
#include <linux/sched/task_stack.h>

#define LM_RULES	8192

/*
 * A rule. All code lies in the top 2 GiB, so the low half of an address is enough
 * for a tag and has its top bit set. Rules that need more than an addition have that
 * bit cleared, so that the common path tells them apart with no test of its own.
 */
#define LM_RULE_PLAIN	BIT_ULL(31)
#define LM_RULE_BP_SLOT	GENMASK_ULL(43, 32)	/* in words below the caller's sp; 0: kept */
#define LM_RULE_KIND	GENMASK_ULL(46, 44)
#define LM_RULE_ENTRY	BIT_ULL(47)		/* lm_ip_is_entry() */
#define LM_RULE_SIZE	GENMASK_ULL(63, 48)

/* How to get the caller's stack pointer. */
enum lm_rule_kind {
	LM_RULE_UNUSABLE,
	LM_RULE_SP,		/* sp + size */
	LM_RULE_BP,		/* bp + size */
	LM_RULE_SWITCH,		/* *sp + size, back from the interrupt stack */
	LM_RULE_REGS,		/* from the pt_regs at sp + size */
	LM_RULE_END,
};

extern u64 lm_rules[LM_RULES];
extern bool lm_unwind_trusted;

/* A rule is in one of two neighbouring words. Returns 0 if it is in neither. */
static __always_inline u64 lm_rule_find(unsigned long ip)
{
	u64 rule = READ_ONCE(lm_rules[ip % LM_RULES]);

	if ((u32)(rule | LM_RULE_PLAIN) == (u32)ip)
		return rule;
	rule = READ_ONCE(lm_rules[ip % LM_RULES ^ 1]);
	return (u32)(rule | LM_RULE_PLAIN) == (u32)ip ? rule : 0;
}

static __always_inline unsigned long lm_stack_word(unsigned long address)
{
	return READ_ONCE_NOCHECK(*(unsigned long *)address);
}

/*
 * Few frames need bp, so it is not tracked. This finds its value in the frame at
 * @ip and @sp, given its value at @known; all frames between are LM_RULE_SP.
 */
static __always_inline bool lm_recover_bp(unsigned long *bp, unsigned long sp,
					  const unsigned long *ip, const unsigned long *known)
{
	while (ip > known) {
		u64 rule = lm_rule_find(*--ip);

		if (unlikely(FIELD_GET(LM_RULE_KIND, rule) != LM_RULE_SP))
			return false;
		if (rule & LM_RULE_BP_SLOT) {
			*bp = lm_stack_word(sp - FIELD_GET(LM_RULE_BP_SLOT, rule) * 8);
			break;
		}
		sp -= FIELD_GET(LM_RULE_SIZE, rule);
	}
	return true;
}

/*
 * Probe context. Unwinds from the probe whose frame pointer is @frame, reading nothing
 * outside the stack that it is on. Returns false if the cache is not enough.
 */
static __always_inline bool lm_unwind_cached(struct lm_cpu *cpu, struct lm_stack *stack,
					     unsigned long frame)
{
	unsigned long task_stack = (unsigned long)current->stack, top = task_stack + THREAD_SIZE;
	unsigned long *out = stack->ips, *end = out + lm_params.frames, *known = out;
	unsigned long bp = lm_stack_word(frame), ip = lm_stack_word(frame + 8), sp = frame + 16;
	unsigned long next, saved;
	struct pt_regs *regs;
	u64 digest = 0, rule;

	if (unlikely(frame - task_stack >= THREAD_SIZE)) {
		if (frame < cpu->irq_stack || frame >= cpu->irq_stack_end)
			return false;
		top = cpu->irq_stack_end;
	}

	for (;; ip = lm_stack_word(sp - 8)) {
next_frame:
		*out++ = ip;
		digest = lm_mix_frame(digest, ip);
		rule = READ_ONCE(lm_rules[ip % LM_RULES]);
		if (likely((u32)rule == (u32)ip)) {
			if (unlikely(out == end))
				break;
			sp += FIELD_GET(LM_RULE_SIZE, rule);
			if (unlikely(sp > top))
				return false;
			continue;
		}

		rule = lm_rule_find(ip);
		if (unlikely(!(rule & LM_RULE_KIND)))
			return false;
		if (out == end || (rule & LM_RULE_ENTRY && !in_task()))
			break;
		next = FIELD_GET(LM_RULE_SIZE, rule);

		switch (FIELD_GET(LM_RULE_KIND, rule)) {
		case LM_RULE_SP:
			sp += next;
			if (sp > top)
				return false;
			continue;
		case LM_RULE_REGS:
			regs = (struct pt_regs *)(sp + next);
			if ((unsigned long)(regs + 1) > top)
				return false;
			ip = lm_stack_word((unsigned long)&regs->ip) + 1;
			if (lm_stack_word((unsigned long)&regs->cs) & 3 || ip == 1)
				goto whole;
			next = lm_stack_word((unsigned long)&regs->sp);
			if (!(rule & LM_RULE_ENTRY) || next <= sp || next > top)
				return false;
			sp = next;
			bp = lm_stack_word((unsigned long)&regs->bp);
			known = out;
			goto next_frame;
		case LM_RULE_BP:
			if (!lm_recover_bp(&bp, sp, out - 1, known))
				return false;
			next += bp;
			break;
		case LM_RULE_SWITCH:
			if (sp >= top || !lm_recover_bp(&bp, sp, out - 1, known))
				return false;
			next += lm_stack_word(sp);
			sp = task_stack;
			top = task_stack + THREAD_SIZE;
			break;
		default:
			goto whole;
		}

		/* Both the return address and the saved bp must lie between sp and the top. */
		saved = FIELD_GET(LM_RULE_BP_SLOT, rule) * 8;
		if (next > top || next < sp + (saved ?: 8))
			return false;
		sp = next;
		if (saved)
			bp = lm_stack_word(sp - saved);
		known = out;
	}
whole:
	stack->rec.digest = digest;
	stack->rec.kind = LM_REC_STACK;
	stack->rec.size = (void *)out - (void *)stack;
	return true;
}

void lm_unwind_miss(struct lm_cpu *cpu, struct lm_stack *stack, unsigned long frame);
void lm_unwind_check(struct lm_buffer *buffer, struct lm_stack *stack);
void lm_unwind_flush(void);
void lm_unwind_init(void);

/* Probe context; must be inlined into the probe. Returns whether the cache sufficed. */
static __always_inline bool lm_unwind(struct lm_section *s, struct lm_stack *stack, long count)
{
	unsigned long frame = (unsigned long)__builtin_frame_address(0);

	if (unlikely(!READ_ONCE(lm_unwind_trusted))) {
		lm_stack_save_waiter(stack, _RET_IP_);
		return false;
	}
	if (unlikely(!lm_unwind_cached(s->cpu, stack, frame))) {
		lm_unwind_miss(s->cpu, stack, frame);
		return false;
	}
	if (unlikely(!(count & (lm_params.unwind_check - 1))))
		lm_unwind_check(s->buffer, stack);
	return true;
}
#else
static __always_inline bool lm_unwind(struct lm_section *s, struct lm_stack *stack, long count)
{
	lm_stack_save_waiter(stack, _RET_IP_);
	return false;
}

static inline void lm_unwind_flush(void) { }
static inline void lm_unwind_init(void) { }
#endif

#endif
