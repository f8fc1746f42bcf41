// SPDX-License-Identifier: GPL-2.0
/* Asks other CPUs for the stacks of running holders. */
#include <linux/delay.h>
#include <linux/sched/isolation.h>
#include <linux/ktime.h>

#include "busy.h"
#include "cpu.h"
#include "modules.h"
#include "owner.h"

/* The most CPUs that one tick interrupts. */
#define MAX_QUESTIONS 8

static unsigned int to_send[MAX_QUESTIONS], nr_to_send;

/* Interrupts are off. */
bool lm_cpu_isolated(unsigned int cpu)
{
	bool housekeeping;

	rcu_read_lock();
	housekeeping = housekeeping_cpu(cpu, HK_TYPE_DOMAIN) && housekeeping_cpu(cpu, HK_TYPE_TICK);
	rcu_read_unlock();
	return !housekeeping;
}

static void finish(struct lm_mailbox *mailbox)
{
	/* Pairs with the acquires in lm_busy_answered() and lm_busy_ask(). */
	smp_store_release(&mailbox->answered, READ_ONCE(mailbox->asked));
}

/* Hard interrupt context. A lock that has been freed since does not name current. */
static void answer(void *info)
{
	struct lm_mailbox *mailbox = info;
	struct lm_question *question = &mailbox->question;
	struct task_struct *owner;
	unsigned int held = 0, i;

	for (i = 0; question->task == current && in_hardirq() && i < question->nr; i++) {
		lm_owner_find(question->locks[i].type, question->locks[i].lock, &owner);
		if (owner == current)
			held |= BIT(i);
	}
	mailbox->held = held;
	if (held) {
		mailbox->code_generation = READ_ONCE(lm_code_generation);
		WRITE_ONCE(mailbox->time, ktime_get_mono_fast_ns());
		lm_stack_save_interrupted(&mailbox->stack, mailbox->trace);
	}
	finish(mailbox);
}

/* Returns false if the question cannot be put. It goes out with lm_busy_send(). */
bool lm_busy_ask(struct task_struct *task, unsigned int type, unsigned long lock,
		 struct lm_receipt *receipt)
{
	unsigned int id = task_cpu(task), i;
	struct lm_cpu *cpu = lm_cpu_get(id);
	struct lm_question *question;
	struct lm_mailbox *mailbox;

	if (!cpu || lm_cpu_isolated(id))
		return false;
	mailbox = cpu->mailbox;
	question = &mailbox->question;

	/* Pairs with finish(). */
	if (smp_load_acquire(&mailbox->answered) == mailbox->asked) {
		if (nr_to_send == MAX_QUESTIONS)
			return false;
		to_send[nr_to_send++] = id;
		WRITE_ONCE(mailbox->asked, mailbox->asked + 1);
		/* Pairs with the barrier in copy_answer(). */
		smp_wmb();
		mailbox->sent = false;
		question->task = task;
		question->nr = 0;
	}
	if (question->task != task)
		return false;

	for (i = 0; i < question->nr && question->locks[i].lock != lock; i++)
		;
	if (i == question->nr) {
		if (mailbox->sent || i == LM_QUESTION_LOCKS)
			return false;
		question->locks[i].lock = lock;
		question->locks[i].type = type;
		question->nr++;
	}
	*receipt = (struct lm_receipt){ mailbox, mailbox->asked, i };
	return true;
}

void lm_busy_send(void)
{
	while (nr_to_send) {
		unsigned int id = to_send[--nr_to_send];
		struct lm_mailbox *mailbox = lm_cpu_get(id)->mailbox;

		mailbox->sent = true;
		if (id == smp_processor_id()) {
			answer(mailbox);
		} else if (smp_call_function_single_async(id, &mailbox->csd)) {
			mailbox->held = 0;
			finish(mailbox);
		}
	}
}

bool lm_busy_answered(const struct lm_receipt *receipt)
{
	/* Pairs with finish(). */
	return (int)(smp_load_acquire(&receipt->mailbox->answered) - receipt->asked) >= 0;
}

/* @held has been read from the answer, which is good if no new question came meanwhile. */
static void copy_answer(const struct lm_receipt *receipt, bool held, struct lm_stack *stack)
{
	if (held)
		lm_stack_copy(stack, &receipt->mailbox->stack);
	/* Pairs with the barrier in lm_busy_ask(). */
	smp_rmb();
	if (!held || READ_ONCE(receipt->mailbox->asked) != receipt->asked)
		lm_stack_seal(stack, 0);
}

static bool was_held(const struct lm_receipt *receipt)
{
	struct lm_mailbox *mailbox = receipt->mailbox;

	/* copy_answer() finds out if the answer was changing. */
	return data_race(mailbox->held & BIT(receipt->index) &&
			 mailbox->code_generation == READ_ONCE(lm_code_generation));
}

/* The stack is empty if there is no answer, or no longer. */
void lm_busy_stack(const struct lm_receipt *receipt, struct lm_stack *stack)
{
	copy_answer(receipt, lm_busy_answered(receipt) && was_held(receipt), stack);
}

/* The latest stack that the sampler got of @task holding @lock, if not older than @since. */
void lm_busy_recent_stack(struct task_struct *task, unsigned long lock, u64 since,
			  struct lm_stack *stack)
{
	struct lm_cpu *cpu = lm_cpu_get(task_cpu(task));
	struct lm_question question;
	struct lm_mailbox *mailbox;
	struct lm_receipt receipt;
	bool held = false;

	if (!cpu) {
		lm_stack_seal(stack, 0);
		return;
	}
	mailbox = cpu->mailbox;
	receipt = (struct lm_receipt){ mailbox, READ_ONCE(mailbox->asked) };
	if (lm_busy_answered(&receipt) && READ_ONCE(mailbox->time) >= since) {
		/* copy_answer() finds out if it was changing. */
		question = data_race(mailbox->question);
		for (; !held && receipt.index < LM_QUESTION_LOCKS; receipt.index++)
			held = question.task == task &&
			       question.locks[receipt.index].lock == lock && was_held(&receipt);
	}
	copy_answer(&receipt, held, stack);
}

void lm_mailbox_init(struct lm_mailbox *mailbox)
{
	INIT_CSD(&mailbox->csd, answer, mailbox);
}

/* The sampler has stopped. */
void lm_busy_uninit(void)
{
	struct lm_cpu *cpu;

	lm_for_each_cpu(cpu)
		while (READ_ONCE(cpu->mailbox->answered) != cpu->mailbox->asked)
			fsleep(1000);
	/* An answer runs with interrupts off, so this waits for its last instruction. */
	synchronize_rcu();
}
