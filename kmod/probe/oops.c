// SPDX-License-Identifier: GPL-2.0
/*
 * A task that oopses exits from wherever it was: its waits get no contention_end, and its locks
 * keep its address as their owner. So its waits are closed here, and it is kept from being freed,
 * which would give that address to another task.
 */
#include <linux/kdebug.h>
#include <linux/notifier.h>
#include <linux/sched/task.h>

#include "probe/oops.h"
#include "store/waits.h"

static struct task_struct *oopsed[64];
static atomic_t nr_oopsed;

static void abandon(struct lm_wait *wait)
{
	if (wait->seq & 1)
		lm_wait_close(wait);
}

/* Interrupts are off. A task that spins has stayed on its CPU. */
static void abandon_waits(void)
{
	struct lm_cpu *cpu = lm_cpu_get(smp_processor_id());
	unsigned int depth, cursor;
	struct lm_wait *wait;

	for (depth = 0; cpu && depth < LM_SPIN_WAITS; depth++)
		abandon(lm_spin_wait(cpu, depth));
	if (cpu)
		WRITE_ONCE(cpu->spin_depth, 0);
	lm_for_each_wait_of(wait, current, cursor) {
		abandon(wait);
		lm_waits_free(lm_waits_home(current), wait);
	}
	lm_waits_end_left_out(current);
}

/* Any context. An oops in an interrupt is a panic, whose report needs the waits as they are. */
static int on_die(struct notifier_block *block, unsigned long event, void *args)
{
	unsigned long flags;
	unsigned int index;

	if (event != DIE_OOPS || !in_task())
		return NOTIFY_DONE;
	local_irq_save(flags);
	abandon_waits();
	local_irq_restore(flags);
	index = atomic_fetch_inc(&nr_oopsed);
	if (index < ARRAY_SIZE(oopsed))
		oopsed[index] = get_task_struct(current);
	return NOTIFY_DONE;
}

/* It is last, since another notifier, such as a debugger's, may let the task go on. */
static struct notifier_block notifier = { .notifier_call = on_die, .priority = INT_MIN };

int lm_oops_init(void)
{
	return register_die_notifier(&notifier);
}

void lm_oops_uninit(void)
{
	unsigned int i;

	/* This waits for the calls in progress. */
	unregister_die_notifier(&notifier);
	for (i = 0; i < ARRAY_SIZE(oopsed) && oopsed[i]; i++)
		put_task_struct(oopsed[i]);
}
