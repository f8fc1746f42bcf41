// SPDX-License-Identifier: GPL-2.0
/* Asks other CPUs for the stacks of running holders. */
#include <linux/delay.h>
#include <linux/ktime.h>
#include <linux/vmalloc.h>

#include "compat.h"
#include "lib/code.h"
#include "lib/owner.h"
#include "sample/ipi.h"

/* The most CPUs that one piece of a tick interrupts. */
#define MAX_REQUESTS 8

static struct lm_mailbox *mailboxes;
static unsigned int to_send[MAX_REQUESTS], nr_to_send;

/* Interrupts are off. */
bool lm_cpu_isolated(unsigned int cpu)
{
	bool housekeeping;

	rcu_read_lock();
	housekeeping = lm_cpu_keeps_house(cpu);
	rcu_read_unlock();
	return !housekeeping;
}

static void finish(struct lm_mailbox *mailbox)
{
	/* Pairs with the acquires in lm_ipi_done() and lm_ipi_queue(). */
	smp_store_release(&mailbox->answered, READ_ONCE(mailbox->asked));
}

/* Hard interrupt context. A lock that has been freed since does not name current. */
static void answer(void *info)
{
	struct lm_mailbox *mailbox = info;
	struct lm_ipi_request *request = &mailbox->request;
	struct task_struct *owner;
	unsigned int held = 0, i;

	for (i = 0; request->task == current && in_hardirq() && i < request->nr; i++) {
		lm_owner_find(request->locks[i].type, request->locks[i].lock, &owner);
		if (owner == current)
			held |= BIT(i);
	}
	mailbox->held = held;
	if (held) {
		mailbox->code_generation = READ_ONCE(lm_code_generation);
		WRITE_ONCE(mailbox->time, ktime_get_mono_fast_ns());
		lm_stack_save_interrupted_task(&mailbox->stack, mailbox->trace);
	}
	finish(mailbox);
}

/* An unwind is too long to add to the sampler's piece. This comes before the holder goes on. */
static void answer_here(struct irq_work *work)
{
	answer(container_of(work, struct lm_mailbox, work));
}

/* Returns false if the request cannot be put. It goes out with lm_ipi_send(). */
bool lm_ipi_queue(struct task_struct *task, unsigned int type, unsigned long lock,
		  struct lm_ipi_cookie *cookie)
{
	unsigned int id = task_cpu(task), i;
	struct lm_mailbox *mailbox = &mailboxes[id];
	struct lm_ipi_request *request = &mailbox->request;

	if (lm_cpu_isolated(id))
		return false;
	/* Pairs with finish(). */
	if (smp_load_acquire(&mailbox->answered) == mailbox->asked) {
		if (nr_to_send == MAX_REQUESTS)
			return false;
		to_send[nr_to_send++] = id;
		WRITE_ONCE(mailbox->asked, mailbox->asked + 1);
		/* Pairs with the barrier in copy_answer(). */
		smp_wmb();
		mailbox->sent = false;
		request->task = task;
		request->nr = 0;
	}
	if (request->task != task)
		return false;

	for (i = 0; i < request->nr && request->locks[i].lock != lock; i++)
		;
	if (i == request->nr) {
		if (mailbox->sent || i == LM_IPI_LOCKS)
			return false;
		request->locks[i].lock = lock;
		request->locks[i].type = type;
		request->nr++;
	}
	*cookie = (struct lm_ipi_cookie){ mailbox, mailbox->asked, i };
	return true;
}

void lm_ipi_send(void)
{
	while (nr_to_send) {
		unsigned int id = to_send[--nr_to_send];
		struct lm_mailbox *mailbox = &mailboxes[id];

		mailbox->sent = true;
		if (id == smp_processor_id()) {
			irq_work_queue(&mailbox->work);
		} else if (smp_call_function_single_async(id, &mailbox->csd)) {
			mailbox->held = 0;
			finish(mailbox);
		}
	}
}

bool lm_ipi_done(const struct lm_ipi_cookie *cookie)
{
	/* Pairs with finish(). */
	return (int)(smp_load_acquire(&cookie->mailbox->answered) - cookie->asked) >= 0;
}

/* @held has been read from the answer, which is good if no new request came meanwhile. */
static void copy_answer(const struct lm_ipi_cookie *cookie, bool held, struct lm_stack *stack)
{
	if (held)
		lm_stack_copy(stack, &cookie->mailbox->stack);
	/* Pairs with the barrier in lm_ipi_queue(). */
	smp_rmb();
	if (!held || READ_ONCE(cookie->mailbox->asked) != cookie->asked)
		lm_stack_seal(stack, 0);
}

static bool was_held(const struct lm_ipi_cookie *cookie)
{
	struct lm_mailbox *mailbox = cookie->mailbox;

	/* copy_answer() finds out if the answer was changing. */
	return data_race(mailbox->held & BIT(cookie->index) &&
			 mailbox->code_generation == READ_ONCE(lm_code_generation));
}

/* The stack is empty if there is no answer, or no longer. */
void lm_ipi_stack(const struct lm_ipi_cookie *cookie, struct lm_stack *stack)
{
	copy_answer(cookie, lm_ipi_done(cookie) && was_held(cookie), stack);
}

/* The latest stack that the sampler got of @task holding @lock, if not older than @since. */
void lm_ipi_recent_stack(struct task_struct *task, unsigned long lock, u64 since,
			 struct lm_stack *stack)
{
	struct lm_mailbox *mailbox = &mailboxes[task_cpu(task)];
	struct lm_ipi_cookie cookie = { mailbox, READ_ONCE(mailbox->asked) };
	struct lm_ipi_request request;
	bool held = false;

	if (lm_ipi_done(&cookie) && READ_ONCE(mailbox->time) >= since) {
		/* copy_answer() finds out if it was changing. */
		request = data_race(mailbox->request);
		for (; !held && cookie.index < LM_IPI_LOCKS; cookie.index++)
			held = request.task == task &&
			       request.locks[cookie.index].lock == lock && was_held(&cookie);
	}
	copy_answer(&cookie, held, stack);
}

int lm_ipi_init(void)
{
	unsigned int cpu;

	mailboxes = lm_alloc(nr_cpu_ids * sizeof(*mailboxes), NUMA_NO_NODE);
	if (!mailboxes)
		return -ENOMEM;
	for_each_possible_cpu(cpu) {
		INIT_CSD(&mailboxes[cpu].csd, answer, &mailboxes[cpu]);
		mailboxes[cpu].work = IRQ_WORK_INIT_HARD(answer_here);
	}
	return 0;
}

/* The sampler has stopped. */
void lm_ipi_uninit(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		while (READ_ONCE(mailboxes[cpu].answered) != mailboxes[cpu].asked)
			fsleep(1000);
	/* An answer runs with interrupts off, so this waits for its last instruction. */
	synchronize_rcu();
	vfree(mailboxes);
}
