// SPDX-License-Identifier: GPL-2.0
/*
 * Arms fail-nth in the task that loads the next module, once the kernel has prepared that
 * module. The loader warns when one of its own allocations fails before then.
 */
#include <linux/module.h>
#include <linux/sched.h>

static unsigned int nth;
module_param(nth, uint, 0200);

static int on_module_change(struct notifier_block *block, unsigned long state, void *mod)
{
	if (state == MODULE_STATE_COMING)
		WRITE_ONCE(current->fail_nth, xchg(&nth, 0));
	return NOTIFY_OK;
}

static struct notifier_block notifier = { .notifier_call = on_module_change, .priority = INT_MIN };

static int __init faults_init(void)
{
	return register_module_notifier(&notifier);
}
module_init(faults_init);

static void __exit faults_exit(void)
{
	unregister_module_notifier(&notifier);
}
module_exit(faults_exit);

MODULE_DESCRIPTION("Fails an allocation of a module's initialisation, for lockmod's tests");
MODULE_LICENSE("GPL");
