// SPDX-License-Identifier: GPL-2.0
/*
 * Learns and checks the rules of the cached unwinder.
 *
 * The ORC tables are not exported, but unwind_next_frame() is. A rule is read off by
 * running it on a made-up stack in which each word holds its own address plus a
 * constant, with sp and bp far apart. Where the new sp lands tells which register it
 * came from, and the new bp tells which word it was loaded from.
 */
#include <linux/module.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>

#include "compat.h"
#include "unwind.h"

/* Offsets into the ruler. No frame is as large as the first gap. */
#define RULER_BP	(SZ_32K + SZ_1K)
#define RULER_SWITCH	(SZ_32K + SZ_8K)
#define RULER_SIZE	(SZ_32K + SZ_16K)

#define MAX_MODULES	4096

u64 lm_rules[LM_RULES] __read_mostly;
bool lm_unwind_trusted __read_mostly;

static unsigned long ruler[RULER_SIZE / sizeof(long)];

/* Trampolines and BPF programs come and go with no notice, so their rules would go stale. */
static bool is_lasting_code(unsigned long ip)
{
	struct list_head *node = &THIS_MODULE->list;
	unsigned int i;

	if (ip < MODULES_VADDR)
		return true;
	for (i = 0; i < MAX_MODULES; i++) {
		struct module *mod = list_entry(node, struct module, list);

		/* The head of the list is not a module, and lies in the kernel's own data. */
		if ((unsigned long)node >= MODULES_VADDR && data_race(within_module(ip, mod)))
			return true;
		node = rcu_dereference_raw(list_next_rcu(node));
		if (node == &THIS_MODULE->list)
			break;
	}
	return false;
}

static u64 make_rule(enum lm_rule_kind kind, unsigned long size)
{
	return FIELD_PREP(LM_RULE_KIND, kind) | FIELD_PREP(LM_RULE_SIZE, size);
}

/* Returns the rule for @ip without its tag, or 0 for one that the walk cannot follow. */
static u64 measure(unsigned long ip)
{
	unsigned long base = (unsigned long)ruler, offset, bp_slot;
	struct unwind_state state = {
		.stack_info = { STACK_TYPE_TASK, ruler, ruler + ARRAY_SIZE(ruler) },
		/* The unwinder complains only about current. */
		.task = current == &init_task ? next_task(&init_task) : &init_task,
		.ip = ip,
		.sp = base,
		.bp = base + RULER_BP,
	};
	u64 rule;

	if (!unwind_next_frame(&state))
		return state.error ? 0 : make_rule(LM_RULE_END, 0);
	if (state.error || state.signal != !!state.regs)
		return 0;
	if (state.regs) {
		offset = (unsigned long)state.regs - base;
		if (!state.full_regs || offset >= SZ_32K ||
		    state.bp != (unsigned long)&state.regs->bp + RULER_SWITCH)
			return 0;
		return make_rule(LM_RULE_REGS, offset);
	}

	offset = state.sp - base;
	if (offset < SZ_32K)
		rule = make_rule(LM_RULE_SP, offset);
	else if (offset >= RULER_BP && offset < RULER_SWITCH)
		rule = make_rule(LM_RULE_BP, offset - RULER_BP);
	else if (offset >= RULER_SWITCH && offset <= RULER_SIZE)
		rule = make_rule(LM_RULE_SWITCH, offset - RULER_SWITCH);
	else
		return 0;

	if (state.bp == base + RULER_BP)
		return rule;
	/* It must have been saved in this frame, relative to the same register. */
	bp_slot = (state.sp - (state.bp - RULER_SWITCH)) / 8;
	if (!bp_slot || bp_slot * 8 > FIELD_GET(LM_RULE_SIZE, rule) +
				      (FIELD_GET(LM_RULE_KIND, rule) == LM_RULE_SP ? 0 : SZ_512))
		return 0;
	return rule | FIELD_PREP(LM_RULE_BP_SLOT, bp_slot);
}

/* A rule that cannot be used is kept too, so that it is not measured again. */
static void learn(unsigned long ip, bool coin)
{
	u64 *first = &lm_rules[ip % LM_RULES], *second = &lm_rules[ip % LM_RULES ^ 1];
	u64 rule;

	if (lm_rule_find(ip) || !is_lasting_code(ip))
		return;
	rule = measure(ip);
	if (lm_ip_is_entry(ip))
		rule |= LM_RULE_ENTRY;
	rule |= (u32)ip & ~LM_RULE_PLAIN;
	if ((rule & (LM_RULE_KIND | LM_RULE_ENTRY)) == make_rule(LM_RULE_SP, 0))
		rule |= LM_RULE_PLAIN;

	/* Rules are never moved, which could bring one back after a flush. */
	if (READ_ONCE(*first) && (!READ_ONCE(*second) || coin))
		WRITE_ONCE(*second, rule);
	else
		WRITE_ONCE(*first, rule);
}

static void learn_irq_stack(struct lm_cpu *cpu)
{
	struct unwind_state state;

	unwind_start(&state, current, NULL, NULL);
	if (state.stack_info.type == STACK_TYPE_IRQ) {
		cpu->irq_stack = (unsigned long)state.stack_info.begin;
		cpu->irq_stack_end = (unsigned long)state.stack_info.end;
	}
}

/*
 * Probe context. Only addresses that the kernel's unwinder reports are learnt. So the
 * trampolines that tracers put in place of return addresses never get a rule, and a
 * stack that has one always ends up here.
 */
void lm_unwind_miss(struct lm_cpu *cpu, struct lm_stack *stack, unsigned long frame)
{
	u64 coins = lm_mix(ktime_get_mono_fast_ns(), 0);
	unsigned int i;

	lm_stack_save_waiter(stack, lm_stack_word(frame + 8));
	if (!cpu->irq_stack && !in_task() && !in_nmi())
		learn_irq_stack(cpu);
	for (i = 0; i < lm_stack_depth(stack); i++)
		learn(stack->ips[i], coins >> i % 64 & 1);
}

/* Probe context. One wrong answer turns the cache off for good. */
void lm_unwind_check(struct lm_buffer *buffer, struct lm_stack *stack)
{
	struct lm_stack truth;

	lm_stack_save_waiter(&truth, stack->ips[0]);
	lm_count(buffer, LOCKMOD_COUNTER_CHECKED_UNWINDS);
	if (truth.rec.size == stack->rec.size && truth.rec.digest == stack->rec.digest &&
	    !memcmp(truth.ips, stack->ips, lm_stack_depth(stack) * sizeof(truth.ips[0])))
		return;
	lm_count(buffer, LOCKMOD_COUNTER_WRONG_UNWINDS);
	WRITE_ONCE(lm_unwind_trusted, false);
	lm_stack_copy(stack, &truth);
}

/* For code that is about to be freed. It is on no stack, so nobody is learning its rules. */
void lm_unwind_flush(void)
{
	unsigned int i;

	for (i = 0; i < LM_RULES; i++)
		if (((u32)READ_ONCE(lm_rules[i]) | LM_RULE_PLAIN) >= (u32)MODULES_VADDR)
			WRITE_ONCE(lm_rules[i], 0);
}

void lm_unwind_init(void)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(ruler); i++)
		ruler[i] = (unsigned long)&ruler[i] + RULER_SWITCH;
	lm_unwind_trusted = lm_params.unwind_cache;
}
