/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where waits are booked, and how the drain takes that away from the probes.
 *
 * There are two of every table, and the low bit of the generation says which is in
 * use. Whoever books does so inside a section: with interrupts off, and counted in
 * the CPU's state. After a flip, the old tables are free once each CPU has been seen
 * outside a section or in a later one. That needs no grace period and no IPI, so a
 * CPU that is stuck anywhere else holds nothing up.
 *
 * A section is also an RCU read-side section. Only an NMI can nest a second one, and
 * that leaves the CPU's own table alone.
 */
#ifndef LM_CPU_H
#define LM_CPU_H

#include <linux/irqflags.h>
#include <linux/percpu.h>
#include <asm/local.h>

#include "table.h"

/* Four contexts, each in a qrwlock and then its qspinlock. */
#define LM_SPIN_WAITS		8

#define LM_SECTION_DEPTH	0xff
#define LM_SECTION_EXIT		0x100

struct lm_buffer {
	u64 ticket;	/* new at each reset and never 0: rows found under it are still there */
	local_t counters[LOCKMOD_NR_COUNTERS];
	struct lm_table table;
};

struct lm_cpu {
	atomic_t sections;	/* their depth, and above it a count of exits */
	unsigned int id;
	unsigned int spin_depth;
	void *spin_waits;
	unsigned long irq_stack, irq_stack_end;	/* for unwind.c */
	struct lm_buffer buffers[2];
	struct lm_mailbox *mailbox;
	unsigned int sections_at_flip;
};

struct lm_section {
	struct lm_cpu *cpu;
	struct lm_buffer *buffer;
	unsigned long generation, irq_flags;
	unsigned int sections;
};

DECLARE_PER_CPU_READ_MOSTLY(struct lm_cpu *, lm_cpus);
extern unsigned long lm_generation;
extern struct lm_table lm_shared_tables[2];

/* Any context. Fails on a CPU that came online when there was no memory for it. */
static __always_inline bool lm_section_enter(struct lm_section *s)
{
	raw_local_irq_save(s->irq_flags);
	s->cpu = raw_cpu_read(lm_cpus);
	if (unlikely(!s->cpu)) {
		raw_local_irq_restore(s->irq_flags);
		return false;
	}
	/* A full barrier, which pairs with the one in lm_cpus_flip(). */
	s->sections = atomic_fetch_inc(&s->cpu->sections);
	/* Pairs with the release in lm_cpus_flip(): the tables have been reset. */
	s->generation = smp_load_acquire(&lm_generation);
	s->buffer = &s->cpu->buffers[s->generation & 1];
	return true;
}

static __always_inline bool lm_section_nested(const struct lm_section *s)
{
	return s->sections & LM_SECTION_DEPTH;
}

static __always_inline void lm_section_exit(const struct lm_section *s)
{
	/* Pairs with the acquire in lm_cpus_left(). */
	atomic_set_release(&s->cpu->sections,
			   s->sections + (lm_section_nested(s) ? 0 : LM_SECTION_EXIT));
	raw_local_irq_restore(s->irq_flags);
}

static __always_inline void lm_count(struct lm_buffer *buffer, enum lockmod_counter counter)
{
	local_inc(&buffer->counters[counter]);
}

static inline struct lm_table *lm_shared_table(unsigned long generation)
{
	return &lm_shared_tables[generation & 1];
}

/* NULL for a CPU that has never been online. */
static inline struct lm_cpu *lm_cpu_get(unsigned int id)
{
	/* Pairs with the release in prepare_cpu(). */
	return smp_load_acquire(per_cpu_ptr(&lm_cpus, id));
}

struct lm_cpu *lm_cpu_next(struct lm_cpu *cpu);

#define lm_for_each_cpu(cpu) for (cpu = lm_cpu_next(NULL); cpu; cpu = lm_cpu_next(cpu))

void lm_cpus_count_unprepared(void);

/* For the drain, which serialises them. */
size_t lm_cpus_used(void);
void lm_cpus_flip(void);
bool lm_cpus_left(void);
void lm_cpus_collect(struct lm_table *into, u64 *counters);

int lm_cpus_init(void);
void lm_cpus_uninit(void);

#endif
