// SPDX-License-Identifier: GPL-2.0
#include "lib/task.h"
#include "probe/queue.h"
#include "sample/sampler.h"

/* The most moments of one wait that are looked at. */
#define MAX_SAMPLES	4

/* A waiter, as far as it shows that the queue was not empty. */
struct span {
	unsigned long lock;
	unsigned int cpu;
	u64 start, end;
	u8 type;		/* if it got this lock at the end; else unknown */
};

struct hold {
	struct lm_acquisition note;
	struct lm_cpu *cpu;
	u64 until;		/* the next acquisition */
	u8 next_type;		/* and its type */
	/* Once it is identified. */
	struct task_struct *task;	/* NULL in an interrupt */
	struct lm_stack site;
};

static bool read_note(struct lm_cpu *cpu, unsigned long lock, struct lm_acquisition *copy)
{
	struct lm_acquisition *note = lm_acquisition(cpu, lock);
	/* Pairs with the release in lm_queue_note(). */
	u64 end = smp_load_acquire(&note->end);

	/* A torn copy is thrown away. */
	data_race(*copy = *note);
	/* Pairs with the barrier in lm_queue_note(). */
	smp_rmb();
	return end != U64_MAX && READ_ONCE(note->end) == end;
}

/* Finds the last acquisition before @moment. Returns false unless it is sure to be the last. */
static bool find_hold(const struct span *waiter, u64 moment, struct hold *hold)
{
	u64 queued_since = waiter->start, last_arrival = 0, overwritten = 0;
	struct lm_acquisition note;
	struct lm_cpu *cpu;

	hold->note.end = 0;
	hold->until = waiter->end;
	hold->next_type = waiter->type;
	lm_for_each_cpu(cpu) {
		if (!read_note(cpu, waiter->lock, &note))
			return false;
		if (note.lock != waiter->lock) {
			overwritten = max(overwritten, note.end);
		} else if (note.end > moment) {
			overwritten = max(overwritten, note.replaced);
			queued_since = min(queued_since, note.end - note.time);
			last_arrival = max(last_arrival, note.end - note.time);
			if (note.end < hold->until) {
				hold->until = note.end;
				hold->next_type = note.type;
			}
		} else if (note.end > hold->note.end) {
			hold->note = note;
			hold->cpu = cpu;
		}
	}
	/* A CPU that came later has passed the waiter, and may have had the lock before too. */
	if (last_arrival > max(waiter->start, hold->note.end))
		return false;
	return hold->note.end > max(queued_since, overwritten) && hold->cpu->id != waiter->cpu;
}

/* Gets the stack of a hold's wait, from its context or else from its slot. */
static void recall_site(struct hold *hold, struct lm_buffer *ours)
{
	const struct lm_acquisition *note = &hold->note;
	const struct lm_context *context = NULL;
	union lm_traits traits;
	unsigned int depth;

	if (ours && note->generation == ours->generation)
		context = lm_deref(ours->shared->base, note->context);
	if (context && context->stack) {
		const struct lm_stack *stack = ours->shared->base + context->stack;

		memcpy(&hold->site, stack, stack->rec.size);
		return;
	}
	for (depth = 0; depth < LM_SPIN_WAITS; depth++)
		if (lm_wait_read_acquired(lm_spin_wait(hold->cpu, depth), note->task, note->lock,
					  &traits, &hold->site) == note->end)
			return;
	lm_stack_seal(&hold->site, 0);
}

/* Returns false if the hold's task is gone. */
static bool identify(struct hold *hold, struct lm_buffer *ours)
{
	unsigned int interrupts = NMI_MASK | HARDIRQ_MASK;
	struct task_struct *task = hold->note.task;

	if (task != READ_ONCE(hold->cpu->idle) &&
	    (!lm_task_alive(task) || READ_ONCE(task->start_time) > hold->note.end))
		return false;
	/* On PREEMPT_RT a softirq is a holder like any other. */
	if (!IS_ENABLED(CONFIG_PREEMPT_RT))
		interrupts |= SOFTIRQ_OFFSET;
	hold->task = hold->note.preempt_count & interrupts ? NULL : task;
	recall_site(hold, ours);
	return true;
}

/* Who held the lock at @moment. @ours is the buffer of the caller's update, if it is in one. */
static enum lockmod_reason holder_at(const struct span *waiter, u64 moment, struct lm_buffer *ours,
				     struct hold *hold)
{
	if (!find_hold(waiter, moment, hold))
		return LOCKMOD_REASON_NO_OWNER;
	/* Others can join a reader without queueing, and stay longer. */
	if (hold->note.type == LOCKMOD_TYPE_RWLOCK_READ)
		return LOCKMOD_REASON_READERS;
	/* Readers can get in between two writers with no trace. They would not hold up a reader. */
	if (hold->note.type == LOCKMOD_TYPE_RWLOCK_WRITE && hold->next_type != LOCKMOD_TYPE_RWLOCK_READ)
		return LOCKMOD_REASON_NO_OWNER;
	if (!hold->note.has_queue || !identify(hold, ours))
		return LOCKMOD_REASON_NO_OWNER;
	return hold->task ? LOCKMOD_REASON_TASK : LOCKMOD_REASON_INTERRUPT;
}

/* The spinlock inside an rwlock only keeps its waiters in line: they wait for the rwlock. */
static struct span span_of(struct lm_cpu *cpu, struct lm_wait *wait, u64 time)
{
	struct span span = { wait->lock, cpu->id, wait->start, wait->start + time, wait->traits.type };
	struct lm_wait *outer = (void *)wait - lm_wait_size;

	if ((void *)outer >= cpu->spin_waits && outer->traits.type != LOCKMOD_TYPE_SPINLOCK &&
	    wait->lock - outer->lock < sizeof(arch_rwlock_t))
		span.lock = outer->lock;
	return span;
}

static u64 time_behind(const struct span *waiter, const struct hold *hold)
{
	return lm_elapsed(max(waiter->start, hold->note.end), hold->until);
}

static void charge_moment(struct lm_buffer *buffer, const struct span *waiter, u64 moment,
			  struct lm_key key, u64 time)
{
	struct lm_charge charge = { time, waiter->end - waiter->start, .samples = 1, .first = true };
	struct lm_thread thread;
	struct hold hold;

	key.traits.reason = holder_at(waiter, moment, buffer, &hold);
	if (key.traits.reason == LOCKMOD_REASON_TASK) {
		lm_holder_describe(&thread, hold.task);
		key.holder = &thread;
		key.holder_task = hold.task;
	}
	if (key.holder || key.traits.reason == LOCKMOD_REASON_INTERRUPT) {
		key.traits.evidence = LOCKMOD_EVIDENCE_QUEUE;
		key.traits.run_state = LOCKMOD_RUN_RUNNING;
		key.holder_site = &hold.site;
		charge.stretch = time_behind(waiter, &hold);
		charge.hold = hold.until - hold.note.end;
		charge.hold_max = charge.hold;
	}
	lm_table_charge(buffer->shared, &key, &charge);
}

/* The CPU's credit has run out. What it is given anew is the time that the samples stand for. */
void lm_queue_sample(struct lm_cpu *cpu, struct lm_buffer *buffer, struct lm_wait *wait, u64 time)
{
	u64 quantum = lm_spin_quantum();
	struct span waiter = span_of(cpu, wait, time);
	u64 whole = -cpu->spin_credit / quantum, credit, moment;
	unsigned int nr = min_t(u64, whole + 1, MAX_SAMPLES), i;
	struct lm_key_parts parts;
	struct lm_key key;

	if (!lm_params.sample_hz) {
		cpu->spin_credit = S64_MAX;
		return;
	}
	credit = whole * quantum + max_t(u64, lm_jitter(quantum), -cpu->spin_credit % quantum);
	cpu->spin_credit += credit;
	key = lm_wait_key(wait, &parts);
	moment = waiter.start + lm_random_below(time / nr);
	for (i = 0; i < nr; i++, moment += time / nr)
		charge_moment(buffer, &waiter, moment, key, credit / nr);
}

static void describe(struct lm_detail *detail, enum lockmod_reason reason, struct hold *hold)
{
	struct lm_holder *holder = &detail->holder;

	lm_holder_init(holder, reason);
	detail->holder_process.rec.size = 0;
	if (reason != LOCKMOD_REASON_TASK && reason != LOCKMOD_REASON_INTERRUPT)
		return;
	holder->evidence = LOCKMOD_EVIDENCE_QUEUE;
	lm_holder_set_site(holder, &hold->site);
	if (hold->task)
		lm_detail_set_holder(detail, hold->task);
	holder->sched.run_state = LOCKMOD_RUN_RUNNING;
	holder->sched.cpu = hold->cpu->id;
}

/* Of the holders at a few moments, the one that the stall was behind for longest. */
void lm_queue_main_holder(struct lm_cpu *cpu, struct lm_buffer *buffer, struct lm_wait *wait,
			  struct lm_detail *detail)
{
	struct span waiter = span_of(cpu, wait, detail->end - detail->start);
	u64 step = (waiter.end - waiter.start) / MAX_SAMPLES, moment;
	enum lockmod_reason reason;
	struct hold hold;

	describe(detail, LOCKMOD_REASON_NO_OWNER, NULL);
	for (moment = waiter.start + step / 2; moment < waiter.end; moment += step) {
		reason = holder_at(&waiter, moment, buffer, &hold);
		if (reason != LOCKMOD_REASON_NO_OWNER &&
		    time_behind(&waiter, &hold) > detail->holder.time) {
			describe(detail, reason, &hold);
			detail->holder.time = time_behind(&waiter, &hold);
		}
	}
}

struct task_struct *lm_queue_holder(struct lm_detail *detail)
{
	struct span waiter = { detail->lock, detail->traits.cpu, detail->start, detail->end };
	struct hold hold;
	enum lockmod_reason reason = holder_at(&waiter, detail->end, NULL, &hold);

	describe(detail, reason, &hold);
	return reason == LOCKMOD_REASON_TASK ? hold.task : NULL;
}
