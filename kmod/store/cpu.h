/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where waits are booked, and how the drain takes that away from the probes.
 *
 * There are two of every table, and lm_half says which is in use. Whoever books does
 * so inside an update: with interrupts off, and counted in the CPU's state. After a
 * flip, the old tables are free once each CPU has been seen outside an update. That
 * needs no grace period and no IPI, so a CPU that is stuck anywhere else holds
 * nothing up.
 *
 * An update is also an RCU read-side section. Only an NMI can nest a second one, and
 * that has tallies of its own.
 */
#ifndef LM_CPU_H
#define LM_CPU_H

#include <linux/irq_work.h>
#include <linux/irqflags.h>
#include <linux/percpu.h>
#include <asm/local.h>

#include "lib/stack.h"
#include "store/acquisitions.h"
#include "store/budget.h"
#include "store/tally.h"

/* Four contexts, each in a qrwlock and then its qspinlock. */
#define LM_SPIN_WAITS		8

struct lm_buffer {
	u64 generation;			/* a copy of the shared table's */
	struct lm_table *shared;	/* of the same half */
	local_t counters[LOCKMOD_NR_COUNTERS];
	struct lm_tallies tallies[2];	/* the second is for a nested update */
};

/* The last bio that a task submitted on a CPU. */
struct lm_last_bio {
	pid_t pid;
	u32 disk;
	unsigned long sleeps;	/* the task's nvcsw at the time */
	unsigned long time;	/* in jiffies */
};

struct lm_cpu {
	unsigned int id;			/* other CPUs read it, so it has a line to itself */
	atomic_t updates ____cacheline_aligned;
	unsigned int spin_depth;
	void *spin_waits;
	s64 spin_credit;			/* left until backlog.c samples a wait */
	unsigned int nr_acquisitions;
	unsigned long irq_stack, irq_stack_end;	/* for unwind.c */
	unsigned int unwinds, sleeper_unwinds;	/* likewise */
	struct lm_buffer *halves[2];		/* spares the probes a multiplication */
	struct lm_buffer buffers[2];
	struct lm_budget budget;
	struct lm_rate stalls;			/* that it keeps */
	u64 last_stall;				/* the length of the last of those */
	struct task_struct *idle;		/* once it has waited */
	bool awaited;				/* the drain's own */
	struct lm_acquisitions acquisitions;

	/* For the probes on the scheduler, which run with interrupts off and never in an NMI. */
	struct lm_last_bio last_bio;
	struct lm_rate short_sleeps, long_sleeps[2];	/* that it describes */
	struct lm_stack stack, sleeper;
	union {
		struct lm_raw_stack raw;
		unsigned long trace[LM_IRQ_TRACE_FRAMES];
		struct lm_stack holder_stack;
	};
};

struct lm_update {
	struct lm_cpu *cpu;
	struct lm_buffer *buffer;
	unsigned long irq_flags;
};

DECLARE_PER_CPU(struct lm_cpu *, lm_cpus);
extern unsigned int lm_half;
extern size_t lm_wait_size;	/* of a struct lm_wait with its stack; set by lm_waits_init() */
extern struct lm_table lm_shared_tables[2];

/* The rest of lm_update_begin(), once interrupts have been saved in @irq_flags. */
static __always_inline struct lm_update lm_update_enter(unsigned long irq_flags)
{
	struct lm_cpu *cpu;

	cpu = raw_cpu_read(lm_cpus);
	if (unlikely(!cpu)) {
		local_irq_restore(irq_flags);
		return (struct lm_update){};
	}
	atomic_inc(&cpu->updates);
	/* Pairs with the barrier in lm_cpus_flip(). */
	smp_mb__after_atomic();
	/* Pairs with the release in lm_cpus_flip(): the tables have been reset. */
	return (struct lm_update){ cpu, cpu->halves[smp_load_acquire(&lm_half)], irq_flags };
}

/*
 * Any context. On a CPU that came online when there was no memory for it, this enters
 * nothing, and the update's cpu is NULL.
 */
static __always_inline struct lm_update lm_update_begin(void)
{
	unsigned long irq_flags;

	local_irq_save(irq_flags);
	return lm_update_enter(irq_flags);
}

static __always_inline bool lm_update_nested(struct lm_cpu *cpu)
{
	return atomic_read(&cpu->updates) > 1;
}

/* @outer is the number of updates that this one has interrupted. */
static __always_inline void lm_update_leave(struct lm_update up, int outer)
{
	/* Pairs with the acquire in lm_cpus_left(). */
	atomic_set_release(&up.cpu->updates, outer);
	local_irq_restore(up.irq_flags);
}

static __always_inline void lm_update_end(struct lm_update up)
{
	/* An NMI leaves the count as it was. */
	lm_update_leave(up, atomic_read(&up.cpu->updates) - 1);
}

static __always_inline struct lm_tallies *lm_own_tallies(struct lm_cpu *cpu, struct lm_buffer *buffer)
{
	return &buffer->tallies[lm_update_nested(cpu)];
}

static __always_inline void lm_count(struct lm_buffer *buffer, enum lockmod_counter counter)
{
	local_inc(&buffer->counters[counter]);
}

/* For the drain: the shared table that the probes have been, or are being, flipped away from. */
static inline struct lm_table *lm_retired_table(void)
{
	return &lm_shared_tables[!lm_half];
}

/* NULL for a CPU that has never been online. */
static inline struct lm_cpu *lm_cpu_get(unsigned int id)
{
	/* Pairs with the release in prepare_cpu(). */
	return smp_load_acquire(per_cpu_ptr(&lm_cpus, id));
}

struct lm_cpu *lm_cpu_next(struct lm_cpu *cpu);

#define lm_for_each_cpu(cpu) for (cpu = lm_cpu_next(NULL); cpu; cpu = lm_cpu_next(cpu))

/* The spinning between two samples on a CPU. Beyond four CPUs, the machine's rate is fixed. */
static inline u64 lm_spin_quantum(void)
{
	return lm_params.sample_ns * DIV_ROUND_UP(num_online_cpus(), 4);
}

void lm_cpus_count_unprepared(void);

/* For the drain, which serialises them. */
size_t lm_cpus_used(void);
void lm_cpus_flip(void);
bool lm_cpus_left(void);
void lm_cpus_collect(u64 *counters);

int lm_cpus_init(void);
void lm_cpus_uninit(void);

#endif
