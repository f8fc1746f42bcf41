// SPDX-License-Identifier: GPL-2.0
/*
 * Samples the spinning that has no tracepoint: on an rwsem's owner and in its osq_lock(), as
 * a spinlock's first waiter, and under virt_spin_lock().
 *
 * The scheduler's tick already interrupts every busy CPU and no idle one, so this is a probe
 * on the expiry of its timer. It runs in that hard interrupt.
 */
#include "compat.h"

#include <trace/events/timer.h>

#include "lib/code.h"
#include "probe/spinning.h"
#include "probe/tracepoints.h"
#include "store/waits.h"

static unsigned int type_at(unsigned long ip)
{
	switch (lm_function_role(ip)) {
	case LM_ROLE_SPINS:
		return LOCKMOD_TYPE_SPINLOCK;
	case LM_ROLE_SPINS_READING:
		return LOCKMOD_TYPE_RWLOCK_READ;
	/* A mutex spins only in a traced wait. An rwsem's loop may be inlined in its slow path. */
	case LM_ROLE_SPINS_ON_OWNER:
	case LM_ROLE_WAITS + LOCKMOD_TYPE_RWSEM_WRITE:
		return LOCKMOD_TYPE_RWSEM_WRITE;
	default:
		return LOCKMOD_TYPE_UNKNOWN;
	}
}

/* Time that a wait is counting must not be counted again. */
static bool in_traced_wait(struct lm_cpu *cpu)
{
	return cpu->spin_depth ||
	       (!in_serving_softirq() && (lm_waits_has(current) || lm_waits_is_left_out(current)));
}

static noinline void sample(unsigned long ip)
{
	const struct lm_charge tick = { TICK_NSEC, TICK_NSEC, .samples = 1, .first = true };
	struct lm_update up = lm_update_begin();
	struct lm_key key = { .task = current };

	if (!up.cpu)
		return;
	if (!in_traced_wait(up.cpu))
		key.traits.type = type_at(ip);
	if (key.traits.type) {
		lm_stack_save_from(&up.cpu->stack, ip, up.cpu->trace);
		key.stack = &up.cpu->stack;
		lm_row_charge(lm_table_get_shared(up.buffer->shared, LOCKMOD_ROW_SPINNING, &key), &tick);
	}
	lm_update_end(up);
}

/* Naming an instruction is slow the first time, so what cannot be spinning is not looked up. */
static bool may_be_spinning(void)
{
	return in_serving_softirq() ||
	       (!is_idle_task(current) &&
		(!IS_ENABLED(CONFIG_PREEMPT_COUNT) || preempt_count() & (PREEMPT_MASK | SOFTIRQ_MASK)));
}

static void probe_timer(void *data, struct hrtimer *timer, LM_HRTIMER_NOW now)
{
	struct pt_regs *regs = get_irq_regs();

	if (in_hardirq() && regs && !user_mode(regs) && may_be_spinning() &&
	    lm_function_role(lm_hrtimer_function(timer)) == LM_ROLE_TICK)
		sample(instruction_pointer(regs));
}

int lm_spinning_init(void)
{
	check_trace_callback_type_hrtimer_expire_entry(probe_timer);
	return lm_params.tick_probe ? lm_tracepoint_attach("hrtimer_expire_entry", probe_timer) : 0;
}

void lm_spinning_uninit(void)
{
	if (lm_params.tick_probe)
		lm_tracepoint_detach("hrtimer_expire_entry", probe_timer);
}
