// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps two empty probes on the scheduler's tracepoints, so that a third comes and goes without
 * a patch to the kernel's text. When one CPU patches code that another is running, QEMU can
 * keep a translation of the transient int3, and the guest dies. Load it while one CPU is online.
 */
#include <linux/module.h>
#include <linux/tracepoint.h>

static void on_waking(void *data, struct task_struct *task)
{
}

static void on_switch(void *data, bool preempt, struct task_struct *prev,
		      struct task_struct *next, unsigned int prev_state)
{
}

static void pin(struct tracepoint *tracepoint, void *unused)
{
	static char data[2];
	void *probe;

	if (!strcmp(tracepoint->name, "sched_waking"))
		probe = on_waking;
	else if (!strcmp(tracepoint->name, "sched_switch"))
		probe = on_switch;
	else
		return;
	WARN_ON(tracepoint_probe_register(tracepoint, probe, &data[0]));
	WARN_ON(tracepoint_probe_register(tracepoint, probe, &data[1]));
}

static int __init pin_init(void)
{
	for_each_kernel_tracepoint(pin, NULL);
	return 0;
}
module_init(pin_init);

MODULE_DESCRIPTION("Keeps the scheduler's tracepoints attached, for lockmod's tests");
MODULE_LICENSE("GPL");
