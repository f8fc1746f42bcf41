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
	bool atomic, spinning;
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
	look->spinning = false;
	if (look->atomic) {
		lm_stack_save_interrupted_task(&look->stack, look->trace);
		look->spinning = lm_stack_role(&look->stack, LM_ROLE_SPINS, LM_ROLE_SPINS_READING);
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

/* Returns whether @cpu is in a traced spin. */
static bool note_spin(struct lm_looks *found, unsigned int cpu)
{
	struct lm_cpu *state = lm_cpu_get(cpu);
	unsigned long lock;

	if (!state || !READ_ONCE(state->spin_depth))
		return false;
	lock = READ_ONCE(lm_spin_wait(state, 0)->lock);
	found->spun = !found->spun || found->spun == lock ? lock : ULONG_MAX;
	return true;
}

/* Takes out of the stuck CPUs those that are not to be asked, and looks at the rest. */
static void ask(struct lm_looks *found)
{
	struct cpumask *cpus = &found->stuck;
	unsigned int cpu;

	for_each_cpu(cpu, cpus) {
		struct look *look = &looks[cpu];
		bool skip;

		preempt_disable();
		skip = cpu == smp_processor_id() || note_spin(found, cpu) || lm_cpu_isolated(cpu);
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

void lm_looks_take(struct lm_looks *found)
{
	struct cpumask *stuck = &found->stuck, *silent = &found->silent;
	unsigned int cpu;

	cpumask_copy(stuck, cpu_online_mask);
	rt_mutex_lock(&looks_mutex);
	ask(found);
	for_each_cpu(cpu, stuck) {
		if (is_pending(&looks[cpu])) {
			cpumask_set_cpu(cpu, silent);
		} else if (looks[cpu].atomic) {
			looks[cpu].first_activity = looks[cpu].activity;
		} else {
			found->untraced += looks[cpu].spinning;
			cpumask_clear_cpu(cpu, stuck);
		}
	}
	ask(found);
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

/* Whether just one CPU can hold @lock, isolated ones aside. A silent one is as likely as any. */
bool lm_looks_single_out(const struct lm_looks *found, unsigned int type, unsigned long lock)
{
	bool pending = type == LOCKMOD_TYPE_SPINLOCK && lm_spinlock_has_pending((void *)lock);

	return cpumask_weight(&found->stuck) + cpumask_weight(&found->silent) == 1 &&
	       found->spun == lock && found->untraced <= pending;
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
