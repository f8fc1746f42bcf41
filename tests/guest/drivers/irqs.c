// SPDX-License-Identifier: GPL-2.0
/* "irqs": contention in each interrupt context, on top of whatever the CPUs were doing. */
#include <linux/cpu.h>
#include <linux/delay.h>
#include <linux/interrupt.h>
#include <linux/irq_work.h>
#include <linux/sched/signal.h>
#ifdef CONFIG_X86
#include <asm/apic.h>
#include <asm/nmi.h>
#endif

#include "lmt.h"

static DEFINE_MUTEX(one_at_a_time);
static DEFINE_RAW_SPINLOCK(lmt_hardirq_lock);
static DEFINE_RAW_SPINLOCK(lmt_softirq_lock);
static DEFINE_PER_CPU(struct tasklet_struct, tasklets);
static atomic_t unfinished;
static long hold_us;

static noinline void lmt_in_softirq(struct tasklet_struct *tasklet)
{
	raw_spin_lock(&lmt_softirq_lock);
	lmt_spin_us(hold_us);
	raw_spin_unlock(&lmt_softirq_lock);
	atomic_dec(&unfinished);
}

static void raise_tasklet(struct irq_work *work)
{
	tasklet_schedule(this_cpu_ptr(&tasklets));
}

/* PREEMPT_RT does not allow a cross-call to raise a softirq itself. */
static DEFINE_PER_CPU(struct irq_work, raisers);

static noinline void lmt_in_hardirq(void *unused)
{
	raw_spin_lock(&lmt_hardirq_lock);
	lmt_spin_us(hold_us);
	raw_spin_unlock(&lmt_hardirq_lock);
	irq_work_queue(this_cpu_ptr(&raisers));
}

static void await_finish(void)
{
	while (atomic_read(&unfinished))
		usleep_range(100, 200);
}

#ifdef CONFIG_X86
/* Lockdep does not follow locks in an NMI. */
static arch_spinlock_t lmt_nmi_lock = __ARCH_SPIN_LOCK_UNLOCKED;
static DEFINE_PER_CPU(bool, nmi_expected);

static noinline int lmt_in_nmi(unsigned int type, struct pt_regs *regs)
{
	if (!this_cpu_xchg(nmi_expected, false))
		return NMI_DONE;
	arch_spin_lock(&lmt_nmi_lock);
	lmt_spin_us(READ_ONCE(hold_us));
	arch_spin_unlock(&lmt_nmi_lock);
	atomic_dec(&unfinished);
	return NMI_HANDLED;
}

static void send_nmis(void)
{
	unsigned int cpu;

	for_each_online_cpu(cpu) {
		atomic_inc(&unfinished);
		WRITE_ONCE(per_cpu(nmi_expected, cpu), true);
	}
	preempt_disable();
	apic->send_IPI_mask(cpu_online_mask, NMI_VECTOR);
	preempt_enable();
}

static int nmis_init(void)
{
	return register_nmi_handler(NMI_LOCAL, lmt_in_nmi, 0, "lockmod_test");
}

static void nmis_uninit(void)
{
	unregister_nmi_handler(NMI_LOCAL, "lockmod_test");
}
#else
static void send_nmis(void) { }
static int nmis_init(void) { return 0; }
static void nmis_uninit(void) { }
#endif

int lmt_irqs(const struct lmt_command *command)
{
	long round;

	mutex_lock(&one_at_a_time);
	hold_us = command->hold_us;
	for (round = 0; round != command->rounds && !signal_pending(current); round++) {
		cpus_read_lock();
		atomic_set(&unfinished, num_online_cpus() - !!command->elsewhere);
		if (command->elsewhere) {
			smp_call_function(lmt_in_hardirq, NULL, false);
		} else {
			on_each_cpu(lmt_in_hardirq, NULL, true);
			await_finish();
			send_nmis();
		}
		await_finish();
		cpus_read_unlock();
		if (command->gap_us)
			usleep_range(command->gap_us, command->gap_us);
	}
	mutex_unlock(&one_at_a_time);
	lmt_report(command, round, 0);
	return 0;
}

int lmt_irqs_init(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		tasklet_setup(per_cpu_ptr(&tasklets, cpu), lmt_in_softirq);
		per_cpu(raisers, cpu) = IRQ_WORK_INIT_HARD(raise_tasklet);
	}
	return nmis_init();
}

void lmt_irqs_uninit(void)
{
	unsigned int cpu;

	nmis_uninit();
	for_each_possible_cpu(cpu) {
		irq_work_sync(per_cpu_ptr(&raisers, cpu));
		tasklet_kill(per_cpu_ptr(&tasklets, cpu));
	}
}
