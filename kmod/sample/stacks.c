// SPDX-License-Identifier: GPL-2.0
/*
 * A holder that is running is sent an IPI. Any other is unwound here, in a piece of its own.
 * Either way the stack comes after the look, so a sample is charged only once it is settled.
 */
#include "lib/code.h"
#include "lib/owner.h"
#include "lib/task.h"
#include "sample/stacks.h"

/* How long a CPU has to answer. With interrupts off, it may never. */
#define PATIENCE_NS	(50 * NSEC_PER_MSEC)
#define MAX_ASKED	16

/* The holds that wait for an answer, and the one that waits to be unwound. */
static LIST_HEAD(asked);
static LIST_HEAD(to_unwind);
static unsigned int nr_asked;

static struct lm_raw_stack raw_stack;

/* Lets the looks so far be charged, unless the stack of the last is still to come. */
void lm_sample_settle(struct lm_hold *hold)
{
	struct lm_sample *ready = &hold->ready, *last = &hold->last;

	if (hold->settled == hold->to || !list_empty(&hold->asking))
		return;
	hold->settled = hold->to;
	/* A request often arrives after the release, and then the stack before it stands in. */
	if ((last->stack->rec.digest || last->sched.run_state != ready->sched.run_state) &&
	    last->stack->rec.digest != ready->stack->rec.digest)
		lm_stack_copy(ready->stack, last->stack);
	ready->sched = last->sched;
	ready->has_site = last->has_site;
	ready->age = last->age;
}

static void forget_stacks(struct lm_hold *hold)
{
	list_del_init(&hold->asking);
	lm_stack_seal(hold->ready.stack, 0);
	lm_stack_seal(hold->last.stack, 0);
	lm_profile_forget_stacks(&hold->profile);
	hold->code_generation = READ_ONCE(lm_code_generation);
}

/*
 * Adds a look at @thread, which stands for @time. Returns false if the sample before it is still
 * waiting for its stack, and so stands for this look too.
 */
bool lm_sample_state(struct lm_hold *hold, u64 thread, const struct lm_sched *sched, u64 time)
{
	raw_write_seqcount_begin(&hold->seq);
	if (hold->sampled != thread || hold->code_generation != READ_ONCE(lm_code_generation))
		forget_stacks(hold);
	if (hold->sampled != thread) {
		lm_profile_reset(&hold->profile);
		hold->ready.sched = *sched;
	}
	hold->sampled = thread;
	lm_profile_add_state(&hold->profile, sched, time);
	raw_write_seqcount_end(&hold->seq);
	if (!list_empty(&hold->asking))
		return false;
	hold->last.sched = *sched;
	return true;
}

static void take_stack(struct lm_hold *hold)
{
	list_del_init(&hold->asking);
	raw_write_seqcount_begin(&hold->seq);
	lm_profile_add(&hold->profile, hold->last.stack, hold->asked_for);
	raw_write_seqcount_end(&hold->seq);
}

/* A task that a lock only hints at cannot be asked, since nothing shows that it is a holder. */
static void ask(struct lm_tick *tick, struct lm_hold *hold, struct task_struct *task)
{
	if (hold->reason != LOCKMOD_REASON_TASK || nr_asked >= MAX_ASKED ||
	    !lm_ipi_queue(task, hold->type, hold->lock, &hold->cookie))
		return;
	tick->spent += LM_COST_IPI;
	tick->spent_elsewhere += LM_COST_UNWIND;
	nr_asked++;
	list_move_tail(&hold->asking, &asked);
}

/* Gets the stack for the last sample, now or later. */
void lm_sample_stack(struct lm_tick *tick, struct lm_hold *hold, struct task_struct *task, u64 time)
{
	unsigned long switches = lm_task_switches(task);
	bool running = lm_task_on_cpu(task);

	hold->asked_at = tick->now;
	hold->asked_for = time;
	if (!running && switches == hold->switches && hold->last.stack->rec.digest)
		return take_stack(hold);

	lm_stack_seal(hold->last.stack, 0);
	hold->switches = switches;
	hold->tid = task->pid;
	if (running)
		return ask(tick, hold, task);
	/* The stack is right if the task had the lock at a moment when it was switched out. */
	if (hold->reason == LOCKMOD_REASON_TASK &&
	    lm_owner_address(hold->type, hold->lock) != (unsigned long)task)
		return;
	tick->spent_elsewhere += LM_COST_UNWIND;
	list_add_tail(&hold->asking, &to_unwind);
}

bool lm_samples_need_unwind(void)
{
	return !list_empty(&to_unwind);
}

void lm_samples_unwind(void)
{
	struct lm_hold *hold = list_first_entry(&to_unwind, struct lm_hold, asking);
	struct task_struct *task = lm_task_find(hold->tid);

	if (task)
		lm_stack_save_task(hold->last.stack, task, hold->switches, &raw_stack);
	take_stack(hold);
}

/* Takes the answers that have come. Returns false if the piece is too full for all of them. */
bool lm_samples_collect(struct lm_tick *tick)
{
	struct lm_hold *hold, *next;
	unsigned int left = 0;

	list_for_each_entry_safe(hold, next, &asked, asking) {
		if (lm_piece_is_full(tick))
			return false;
		if (!lm_ipi_done(&hold->cookie) && tick->now - hold->asked_at < PATIENCE_NS) {
			left++;
			continue;
		}
		tick->spent += LM_COST_IPI;
		lm_ipi_stack(&hold->cookie, hold->last.stack);
		take_stack(hold);
	}
	nr_asked = left;
	return true;
}
