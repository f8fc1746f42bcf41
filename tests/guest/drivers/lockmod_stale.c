// SPDX-License-Identifier: GPL-2.0
/*
 * When one CPU patches code that another is running, QEMU can keep its translation of the
 * old instruction. This guards a guest against that. Load it while one CPU is online.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/kdebug.h>
#include <linux/module.h>
#include <linux/tracepoint.h>

#ifdef CONFIG_X86
#include <asm/text-patching.h>

/* A write that changes nothing makes QEMU translate anew. write_cr0() refuses to clear WP. */
static void touch(u8 *text)
{
	asm volatile("mov %1, %%cr0; lock orb $0, %0; mov %2, %%cr0"
		     : "+m" (*text) : "r" (read_cr0() & ~X86_CR0_WP), "r" (read_cr0()) : "cc");
}

/* Every patch ends by replacing an int3, so what is stale is an int3 that memory lacks. */
static int on_trap(struct notifier_block *block, unsigned long event, void *data)
{
	struct die_args *args = data;
	u8 *text;

	if (event != DIE_INT3 || user_mode(args->regs))
		return NOTIFY_DONE;
	text = (u8 *)args->regs->ip - INT3_INSN_SIZE;
	if (READ_ONCE(*text) == INT3_INSN_OPCODE)
		return NOTIFY_DONE;
	touch(text);
	args->regs->ip = (unsigned long)text;
	pr_info("the emulator ran a stale int3 at %pS\n", text);
	return NOTIFY_STOP;
}

static int __init stale_init(void)
{
	static struct notifier_block block = { .notifier_call = on_trap };

	return register_die_notifier(&block);
}
#else
/*
 * Nothing traps, so the patch is avoided: with two empty probes on a tracepoint that is
 * always running, a third comes and goes without one.
 */
static void nothing(void *data)
{
}

static void pin(struct tracepoint *tracepoint, void *unused)
{
	static const char * const busy[] = { "sched_waking", "sched_switch", "hrtimer_expire_entry" };
	static char data[2];

	if (match_string(busy, ARRAY_SIZE(busy), tracepoint->name) < 0)
		return;
	WARN_ON(tracepoint_probe_register(tracepoint, nothing, &data[0]));
	WARN_ON(tracepoint_probe_register(tracepoint, nothing, &data[1]));
}

static int __init stale_init(void)
{
	for_each_kernel_tracepoint(pin, NULL);
	return 0;
}
#endif
module_init(stale_init);

MODULE_DESCRIPTION("Guards lockmod's test guests against stale translations of patched code");
MODULE_LICENSE("GPL");
