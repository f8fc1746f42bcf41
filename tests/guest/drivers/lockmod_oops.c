// SPDX-License-Identifier: GPL-2.0
/* Makes a task called "doomed" oops as it begins to wait for a mutex. Load it after lockmod. */
#include "probe/tracepoints.c"

#include <linux/module.h>
#include <trace/events/lock.h>

static void doom(void *data, void *lock, unsigned int flags)
{
	if (flags & LCB_F_MUTEX && !strcmp(current->comm, "doomed"))
		WRITE_ONCE(*(int *)data, 0);	/* it is NULL */
}

static const struct lm_probe probes[] = { { "contention_begin", doom }, {} };

static int __init doom_init(void)
{
	return lm_tracepoints_attach(probes);
}
module_init(doom_init);

static void __exit doom_exit(void)
{
	lm_tracepoints_detach(probes);
}
module_exit(doom_exit);

MODULE_DESCRIPTION("Makes a waiter oops, for lockmod's tests");
MODULE_LICENSE("GPL");
