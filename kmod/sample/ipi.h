/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The stack of a holder that is running, which only its own CPU can take.
 *
 * The sampler leaves a request in that CPU's mailbox and sends an IPI, and never
 * waits. The answer counts only for locks that the task still held when it was given.
 */
#ifndef LM_IPI_H
#define LM_IPI_H

#include <linux/irq_work.h>
#include <linux/smp.h>

#include "lib/stack.h"

#define LM_IPI_LOCKS 4

struct lm_ipi_request {
	struct task_struct *task;	/* only compared */
	unsigned int nr;
	struct {
		unsigned long lock;
		unsigned int type;
	} locks[LM_IPI_LOCKS];
};

struct lm_mailbox {
	call_single_data_t csd ____cacheline_aligned;
	struct irq_work work;	/* in place of an IPI to the sampler's own CPU */
	/* The sampler may change the request while these are equal. */
	unsigned int asked, answered;
	bool sent;
	struct lm_ipi_request request;

	/* The answer. */
	unsigned int held;		/* a bit for each lock */
	unsigned long code_generation;
	u64 time;
	struct lm_stack stack;
	unsigned long trace[LM_IRQ_TRACE_FRAMES];
};

/* Names one lock of one request. */
struct lm_ipi_cookie {
	struct lm_mailbox *mailbox;
	unsigned int asked, index;
};

bool lm_cpu_isolated(unsigned int cpu);

/* For the sampler's timer, which is their only caller. */
bool lm_ipi_queue(struct task_struct *task, unsigned int type, unsigned long lock,
		  struct lm_ipi_cookie *cookie);
void lm_ipi_send(void);

/* Any context. */
bool lm_ipi_done(const struct lm_ipi_cookie *cookie);
void lm_ipi_stack(const struct lm_ipi_cookie *cookie, struct lm_stack *stack);
void lm_ipi_recent_stack(struct task_struct *task, unsigned long lock, u64 since,
			 struct lm_stack *stack);

int lm_ipi_init(void);
void lm_ipi_uninit(void);

#endif
