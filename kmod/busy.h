/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The stack of a holder that is running, which only its own CPU can take.
 *
 * The sampler leaves a question in that CPU's mailbox and sends an IPI, and never
 * waits. The answer counts only for locks that the task still held when it was given.
 */
#ifndef LM_BUSY_H
#define LM_BUSY_H

#include <linux/smp.h>

#include "stack.h"

#define LM_QUESTION_LOCKS 4

struct lm_question {
	struct task_struct *task;	/* only compared */
	unsigned int nr;
	struct {
		unsigned long lock;
		unsigned int type;
	} locks[LM_QUESTION_LOCKS];
};

struct lm_mailbox {
	call_single_data_t csd;
	/* The sampler may change the question while these are equal. */
	unsigned int asked, answered;
	bool sent;
	struct lm_question question;

	/* The answer. */
	unsigned int held;		/* a bit for each lock */
	unsigned long code_generation;
	u64 time;
	struct lm_stack stack;
	unsigned long trace[LM_IRQ_TRACE_FRAMES];
};

/* Names one lock of one question. */
struct lm_receipt {
	struct lm_mailbox *mailbox;
	unsigned int asked, index;
};

bool lm_cpu_isolated(unsigned int cpu);

/* For the sampler's timer, which is their only caller. */
bool lm_busy_ask(struct task_struct *task, unsigned int type, unsigned long lock,
		 struct lm_receipt *receipt);
void lm_busy_send(void);

/* Any context. */
bool lm_busy_answered(const struct lm_receipt *receipt);
void lm_busy_stack(const struct lm_receipt *receipt, struct lm_stack *stack);
void lm_busy_recent_stack(struct task_struct *task, unsigned long lock, u64 since,
			  struct lm_stack *stack);

void lm_mailbox_init(struct lm_mailbox *mailbox);
void lm_busy_uninit(void);

#endif
