// SPDX-License-Identifier: GPL-2.0
/* Holds one task up on entry to a function, as a host that takes its CPU away would. */
#include <linux/delay.h>
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/sched.h>

#define DELAY_MS 200

static char *symbol;
module_param(symbol, charp, 0);
static int pid;
module_param(pid, int, 0);
/* How many more times. */
static unsigned int left;
module_param(left, uint, 0600);

static int delay(struct kprobe *kprobe, struct pt_regs *regs)
{
	if (current->pid == pid && left) {
		left--;
		mdelay(DELAY_MS);
	}
	return 0;
}

static struct kprobe probe = { .pre_handler = delay };

static int __init delay_init(void)
{
	probe.symbol_name = symbol;
	return register_kprobe(&probe);
}
module_init(delay_init);

static void __exit delay_exit(void)
{
	unregister_kprobe(&probe);
}
module_exit(delay_exit);

MODULE_DESCRIPTION("Widens a race, for lockmod's tests");
MODULE_LICENSE("GPL");
