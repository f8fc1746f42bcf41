// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the CPUs that may be sitting on a spinlock, for a spin that does not end.
 *
 * Each is sent an IPI twice, and nobody waits for the answer: the reader only sleeps a
 * while. An isolated CPU is not asked.
 */
#include <linux/delay.h>
#include <linux/vmalloc.h>

#include "compat.h"
#include "lib/code.h"
#include "lib/stack.h"
#include "sample/ipi.h"
#include "serve/cpus.h"
#include "store/waits.h"

#define LOOK_US (25 * USEC_PER_MSEC)

static struct look {
	call_single_data_t csd;
	bool pending;

	/* The answer. */
	bool atomic;
	unsigned long activity;		/* changes if the CPU has switched tasks */
	struct lm_stack stack;
	unsigned long trace[LM_IRQ_TRACE_FRAMES];

	unsigned long first_activity;	/* the asker's */
} *looks;

/* Protects the asking, and the answers that are not pending. */
static DEFINE_RT_MUTEX(looks_mutex);

/* A spinlock's first waiter is not traced, and a sleeping lock's may spin on a victim. */
static bool is_waiting(const struct lm_stack *stack)
{
	return lm_stack_role(stack, LM_ROLE_SPINS, LM_ROLE_SPINS_ON_OWNER) ||
	       (!in_serving_softirq() &&
		(lm_waits_has(current) || lm_stack_role(stack, LM_ROLE_WAITS, U8_MAX)));
}

/* Hard interrupt context. Without a preempt count, all that can be told is "in the kernel". */
static void answer(void *info)
{
	struct look *look = info;

	look->atomic = in_hardirq() && (!is_idle_task(current) || in_serving_softirq()) &&
		       (!IS_ENABLED(CONFIG_PREEMPT_COUNT) ||
			preempt_count() & (PREEMPT_MASK | SOFTIRQ_MASK));
	look->activity = (unsigned long)current + lm_task_switches(current);
	if (look->atomic) {
		lm_stack_save_interrupted(&look->stack, look->trace);
		look->atomic = lm_stack_depth(&look->stack) && !is_waiting(&look->stack);
	}
	/* Pairs with is_pending(). */
	smp_store_release(&look->pending, false);
}

static bool is_pending(struct look *look)
{
	/* Pairs with answer(). */
	return smp_load_acquire(&look->pending);
}

/* Takes out of @cpus those that cannot be the one, and looks at the rest. */
static void ask(struct cpumask *cpus)
{
	unsigned int cpu;

	for_each_cpu(cpu, cpus) {
		struct lm_cpu *state = lm_cpu_get(cpu);
		struct look *look = &looks[cpu];
		bool skip;

		preempt_disable();
		skip = cpu == smp_processor_id() || lm_cpu_isolated(cpu) ||
		       (state && READ_ONCE(state->spin_depth));
		if (!skip && !is_pending(look)) {
			WRITE_ONCE(look->pending, true);
			skip = smp_call_function_single_async(cpu, &look->csd);
			if (skip)
				WRITE_ONCE(look->pending, false);
		}
		preempt_enable();
		if (skip)
			cpumask_clear_cpu(cpu, cpus);
	}
	fsleep(LOOK_US);
}

/* Gives the CPUs that were atomic in one task on both looks, and those that answered neither. */
void lm_looks_take(struct cpumask *stuck, struct cpumask *silent)
{
	unsigned int cpu;

	cpumask_copy(stuck, cpu_online_mask);
	cpumask_clear(silent);
	rt_mutex_lock(&looks_mutex);
	ask(stuck);
	for_each_cpu(cpu, stuck) {
		if (is_pending(&looks[cpu]))
			cpumask_set_cpu(cpu, silent);
		else if (looks[cpu].atomic)
			looks[cpu].first_activity = looks[cpu].activity;
		else
			cpumask_clear_cpu(cpu, stuck);
	}
	ask(stuck);
	cpumask_and(silent, silent, stuck);
	for_each_cpu(cpu, stuck) {
		struct look *look = &looks[cpu];
		bool was_silent = cpumask_test_cpu(cpu, silent), pending = is_pending(look);

		if (!pending)
			cpumask_clear_cpu(cpu, silent);
		if (was_silent || pending || !look->atomic || look->activity != look->first_activity)
			cpumask_clear_cpu(cpu, stuck);
	}
	rt_mutex_unlock(&looks_mutex);
}

/* Returns false if another reader has asked since, and @cpu is no longer known to be stuck. */
bool lm_looks_stack(unsigned int cpu, struct lm_stack *stack)
{
	bool stuck;

	rt_mutex_lock(&looks_mutex);
	stuck = !is_pending(&looks[cpu]) && looks[cpu].atomic;
	if (stuck)
		lm_stack_copy(stack, &looks[cpu].stack);
	rt_mutex_unlock(&looks_mutex);
	return stuck;
}

int lm_looks_init(void)
{
	unsigned int cpu;

	looks = lm_alloc(nr_cpu_ids * sizeof(*looks), NUMA_NO_NODE);
	if (!looks)
		return -ENOMEM;
	for_each_possible_cpu(cpu)
		INIT_CSD(&looks[cpu].csd, answer, &looks[cpu]);
	return 0;
}

/* No reader is left. */
void lm_looks_uninit(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		while (is_pending(&looks[cpu]))
			fsleep(1000);
	/* An answer runs with interrupts off, so this waits for its last instruction. */
	synchronize_rcu();
	vfree(looks);
}
