// SPDX-License-Identifier: GPL-2.0
/* lockmod: who is waiting on a kernel lock, and whose fault it is. See docs/design.md. */
#include <linux/module.h>

#include "blocked.h"
#include "cpu.h"
#include "drain.h"
#include "modules.h"
#include "netlink.h"
#include "probes.h"
#include "rules.h"
#include "sampler.h"
#include "stalls.h"
#include "symbols.h"
#include "waits.h"

/*
 * Each part needs only those before it, and is undone before them. The family is last,
 * since registering it waits for the genl mutex, and the machine may be hung.
 */
static const struct {
	int (*init)(void);
	void (*uninit)(void);
} parts[] = {
	{ lm_symbols_init, lm_symbols_uninit },
	{ lm_history_init, lm_history_uninit },
	{ lm_stalls_init, lm_stalls_uninit },
	{ lm_waits_init, lm_waits_uninit },
	{ lm_cpus_init, lm_cpus_uninit },
	{ lm_sampler_init, lm_sampler_uninit },
	{ lm_drain_init, lm_drain_uninit },
	{ lm_modules_init, lm_modules_uninit },
	{ lm_probes_init, lm_probes_uninit },
	{ lm_blocked_init, lm_blocked_uninit },
	{ lm_netlink_init, lm_netlink_uninit },
};

static void uninit_parts(unsigned int nr)
{
	while (nr--)
		parts[nr].uninit();
}

static int __init lockmod_init(void)
{
	unsigned int nr;
	int err;

	err = lm_params_init();
	if (err)
		return err;
	lm_rules_init();

	for (nr = 0; nr < ARRAY_SIZE(parts); nr++) {
		err = parts[nr].init();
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
