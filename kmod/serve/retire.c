// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps old history from taking the names of a module that comes later to the same
 * address. Before a module's memory is freed, or first used, every address in that
 * range is retired.
 */
#include <linux/delay.h>
#include <linux/module.h>

#include "history/callers.h"
#include "history/drain.h"
#include "history/workloads.h"
#include "lib/code.h"
#include "probe/rules.h"
#include "serve/retire.h"
#include "serve/symbols.h"
#include "store/stalls.h"
#include "store/table.h"

struct change {
	struct module *mod;
	unsigned long state;
};

static bool retire(const struct change *change, unsigned long *address, bool frame)
{
	unsigned long byte = *address - frame;

	if (change->state == MODULE_STATE_LIVE ? !within_module_init(byte, change->mod) :
						 !within_module(byte, change->mod))
		return false;
	*address = lm_address_retire(*address, frame, change->state != MODULE_STATE_COMING,
				     lm_code_generation);
	return true;
}

static bool retire_frames(const struct change *change, unsigned long *ips, unsigned int nr)
{
	bool changed = false;

	while (nr--)
		changed |= retire(change, ips++, true);
	return changed;
}

static void retire_stack(const struct change *change, struct lm_stack *stack)
{
	if (retire_frames(change, stack->ips, lm_stack_depth(stack)))
		lm_stack_seal(stack, lm_stack_depth(stack));
}

static void retire_stall(struct lm_detail *detail, void *change)
{
	retire_stack(change, &detail->stack);
	retire_stack(change, &detail->holder.stack);
	retire_frames(change, detail->holder.site, detail->holder.site_depth);
	retire(change, &detail->lock, false);
}

static void retire_all(struct change *change)
{
	struct lm_workload *workload;
	struct lm_window *window;
	struct lm_caller *caller;
	struct lm_rec *rec;

	lm_stalls_rewrite(retire_stall, change);

	/* An entry whose digest has changed is never found again, and keeps its counts. */
	for (caller = lm_callers; caller < lm_callers + LM_CALLERS; caller++)
		if (retire_frames(change, caller->ips, caller->nr))
			caller->digest = lm_mix(caller->digest, lm_code_generation) | 1;
	for (workload = lm_workloads; workload < lm_workloads + LM_WORKLOADS; workload++)
		if (workload->epoch && retire_frames(change, workload->ips, workload->nr))
			workload->digest = lm_mix(workload->digest, lm_code_generation);

	/* The newest first, in case there is no room for every name. */
	list_for_each_entry_reverse(window, &lm_history.windows, list) {
		lm_window_for_each(rec, window) {
			if (rec->kind == LM_REC_STACK)
				retire_stack(change, container_of(rec, struct lm_stack, rec));
			else if (lm_rec_row(rec))
				retire(change, &lm_rec_row(rec)->lock, false);
		}
		cond_resched();
	}
}

/* The range is not in use at any of the three changes, so no new event can refer to it. */
static int on_module_change(struct notifier_block *block, unsigned long state, void *mod)
{
	struct change change = { mod, state };

	rt_mutex_lock(&lm_mutex);
	WRITE_ONCE(lm_code_generation, lm_code_generation + 1);
	/* Unloading waits for a grace period anyway, so a stuck CPU holds up nothing new. */
	while (!lm_drain()) {
		rt_mutex_unlock(&lm_mutex);
		msleep(20);
		rt_mutex_lock(&lm_mutex);
	}
	retire_all(&change);
	/* Again, for replies and samples that began while the mutex was dropped. */
	WRITE_ONCE(lm_code_generation, lm_code_generation + 1);
	lm_code_change(mod, state != MODULE_STATE_GOING);
	lm_rules_flush();
	rt_mutex_unlock(&lm_mutex);
	return NOTIFY_OK;
}

static struct notifier_block notifier = { .notifier_call = on_module_change };

int lm_retire_init(void)
{
	int err = register_module_notifier(&notifier);

	rt_mutex_lock(&lm_mutex);
	lm_code_change(NULL, true);
	rt_mutex_unlock(&lm_mutex);
	return err;
}

void lm_retire_uninit(void)
{
	unregister_module_notifier(&notifier);
}
