// SPDX-License-Identifier: GPL-2.0
/*
 * Arms fail-nth in the task that loads the next module, just before that module's init function.
 * The loader makes hundreds of allocations before then, and warns when some of them fail.
 */
#include <linux/module.h>
#include <linux/sched.h>
#include <linux/tracepoint.h>

static unsigned int nth;
module_param(nth, uint, 0200);

static struct tracepoint *module_load;

static void on_module_load(void *data, struct module *mod)
{
	WRITE_ONCE(current->fail_nth, xchg(&nth, 0));
}

static void find(struct tracepoint *tracepoint, void *unused)
{
	if (!strcmp(tracepoint->name, "module_load"))
		module_load = tracepoint;
}

static int __init faults_init(void)
{
	for_each_kernel_tracepoint(find, NULL);
	return module_load ? tracepoint_probe_register(module_load, on_module_load, NULL) : -ENODEV;
}
module_init(faults_init);

static void __exit faults_exit(void)
{
	tracepoint_probe_unregister(module_load, on_module_load, NULL);
	tracepoint_synchronize_unregister();
}
module_exit(faults_exit);

MODULE_DESCRIPTION("Fails an allocation of a module's initialisation, for lockmod's tests");
MODULE_LICENSE("GPL");
