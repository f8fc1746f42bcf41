// SPDX-License-Identifier: GPL-2.0
/*
 * lockmod: who is waiting on a kernel lock, and whose fault it is. See docs/design.md.
 *
 * Each folder may call only those above it:
 *
 *	lib/		any context: reads the kernel's own structures
 *	store/		any context: the lock-free tables, open waits and stalls
 *	sample/		the timer and its IPIs: who holds the locks
 *	probe/		the tracepoints: any context, NMI included, under any lock
 *	history/	process context, under lm_mutex: drains the tables into windows
 *	serve/		process context: answers readers
 */
#include <linux/module.h>

#include "history/drain.h"
#include "lib/clock.h"
#include "lib/code.h"
#include "probe/backlog.h"
#include "probe/block.h"
#include "probe/oops.h"
#include "probe/probes.h"
#include "probe/rules.h"
#include "probe/sched.h"
#include "probe/sightings.h"
#include "probe/spinning.h"
#include "sample/blame.h"
#include "sample/sampler.h"
#include "sample/watch.h"
#include "serve/blocked.h"
#include "serve/cpus.h"
#include "serve/log.h"
#include "serve/netlink.h"
#include "serve/preload.h"
#include "serve/retire.h"
#include "serve/symbols.h"
#include "store/cpu.h"
#include "store/sleepers.h"
#include "store/stalls.h"
#include "store/waits.h"

/*
 * Each part needs only those before it, and is undone before them. The family is last,
 * since registering it waits for the genl mutex, and the machine may be hung.
 */
static const struct {
	int (*init)(void);
	void (*uninit)(void);
} parts[] = {
	{ lm_clock_init, lm_clock_uninit },
	{ lm_symbols_init, lm_symbols_uninit },
	{ lm_history_init, lm_history_uninit },
	{ lm_stalls_init, lm_stalls_uninit },
	{ lm_waits_init, lm_waits_uninit },
	{ lm_sleepers_init, lm_sleepers_uninit },
	{ lm_cpus_init, lm_cpus_uninit },
	{ lm_ipi_init, lm_ipi_uninit },
	{ lm_holds_init, lm_holds_uninit },
	{ lm_watches_init, lm_watches_uninit },
	{ lm_blame_init, lm_blame_uninit },
	{ lm_sampler_init, lm_sampler_uninit },
	{ lm_sightings_init, lm_sightings_uninit },
	{ lm_backlog_init, lm_backlog_uninit },
	{ lm_drain_init, lm_drain_uninit },
	{ lm_retire_init, lm_retire_uninit },
	{ lm_blocked_init, NULL },
	{ lm_sched_init, lm_sched_uninit },
	{ lm_block_init, lm_block_uninit },
	{ lm_oops_init, lm_oops_uninit },
	{ lm_probes_init, lm_probes_uninit },
	{ NULL, lm_sampler_stop },
	{ lm_spinning_init, lm_spinning_uninit },
	{ lm_preload_init, lm_preload_uninit },
	{ lm_looks_init, lm_looks_uninit },
	{ lm_log_init, lm_log_uninit },
	{ lm_netlink_init, lm_netlink_uninit },
};

static void uninit_parts(unsigned int nr)
{
	while (nr--)
		if (parts[nr].uninit)
			parts[nr].uninit();
}

static int __init lockmod_init(void)
{
	unsigned int nr;
	int err;

	err = lm_params_init();
	if (err)
		return err;
	lm_code_init();
	lm_rules_init();

	for (nr = 0; nr < ARRAY_SIZE(parts); nr++) {
		err = parts[nr].init ? parts[nr].init() : 0;
		if (err) {
			uninit_parts(nr);
			return err;
		}
	}
	return 0;
}
module_init(lockmod_init);

static void __exit lockmod_exit(void)
{
	uninit_parts(ARRAY_SIZE(parts));
}
module_exit(lockmod_exit);

MODULE_DESCRIPTION("Lock contention profiler");
MODULE_LICENSE("GPL");
MODULE_VERSION(LOCKMOD_VERSION);
