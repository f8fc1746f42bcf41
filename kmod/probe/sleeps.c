// SPDX-License-Identifier: GPL-2.0
/*
 * Counts every blocked sleep that is no traced wait.
 *
 * The switch, under the run queue's lock, only notes the time. The rest is done at the wake-up,
 * when the length and the waker are known and the sleeper's stack is still as it was. So the
 * long sleeps can be given the most detail, however many short ones there are.
 */
#include <linux/ktime.h>

#include "lib/blocking.h"
#include "lib/clock.h"
#include "lib/target.h"
#include "lib/task.h"
#include "probe/sleeps.h"
#include "probe/unwind.h"
#include "store/stalls.h"
#include "store/waits.h"

/* Enough to get from __schedule() through the functions that wait, to their caller. */
#define BRIEF_FRAMES	8

/*
 * How many sleeps a CPU describes. One call can wake thousands with interrupts off, so the bursts
 * are small. Sleeps are far more common than contention, and so get a part of detail_hz.
 */
#define SHORT_SHARE	8
#define SHORT_BURST	32
#define LONG_BURST	8
#define LONG_COST_NS	(1250 * NSEC_PER_USEC)

/* A task that waits for its own bio does so at once. Readahead can be followed by anything. */
#define BIO_JIFFIES	2

/* Each has what the one before has. */
enum tier {
	TIER_BRIEF,	/* the thread, the first frames and the disk */
	TIER_DESCRIBED,	/* the whole stack and the waker */
	TIER_NAMED,	/* the object */
	TIER_KEPT,	/* a record of its own */
};

struct sleep {
	struct task_struct *task;
	u64 start, time;
	u32 disk;
};

void lm_sleeps_begin(struct task_struct *task)
{
	struct lm_cpu *cpu;
	u32 disk = 0;

	if (lm_waits_has(task) || lm_waits_is_left_out(task))
		return;
	if (data_race(!!task->in_iowait) || task->bio_list) {	/* other flags share its word */
		cpu = raw_cpu_read(lm_cpus);
		if (cpu && cpu->last_bio.pid == task->pid && cpu->last_bio.sleeps + 1 == task->nvcsw &&
		    (task->bio_list || time_is_after_eq_jiffies(cpu->last_bio.time + BIO_JIFFIES)))
			disk = cpu->last_bio.disk;
	}
	lm_sleeper_open(task, disk);
}

static noinline struct lm_row *brief_row(struct lm_buffer *buffer, struct task_struct *task, u32 disk,
					 const struct lm_stack *stack)
{
	struct lm_thread thread;
	struct lm_key key = {
		.lock = disk,
		.traits.reason = LOCKMOD_REASON_NOT_SAMPLED,
		.stack = stack,
		.thread = &thread,
		.task = task,
	};

	lm_waiter_describe(&thread, task);
	return lm_table_get_shared(buffer->shared, LOCKMOD_ROW_SLEEP, &key);
}

static __always_inline void count(struct lm_update up, const struct sleep *sleep)
{
	struct lm_stack *stack = &up.cpu->sleeper;
	struct lm_tallies *tallies = up.buffer->tallies;
	u64 digest;

	lm_unwind_sleeper_briefly(stack, sleep->task, BRIEF_FRAMES);
	digest = lm_context_digest(stack->rec.digest, lm_waiter_digest(sleep->task), sleep->disk + 1ULL);
	if (!lm_tally_count(tallies, digest, sleep->time))
		lm_tallies_count_in(tallies, digest, brief_row(up.buffer, sleep->task, sleep->disk, stack),
				    sleep->time);
}

/* Its two stacks are in @cpu. */
static void keep(struct lm_cpu *cpu, const struct sleep *sleep, const struct lm_key *key)
{
	struct lm_detail *detail = lm_stalls_reserve(&lm_sleeps, sleep->time);

	if (!detail) {
		lm_stalls_drop(&lm_sleeps);
		return;
	}
	detail->start = sleep->start;
	detail->end = sleep->start + sleep->time;
	detail->wall = ktime_get_real_fast_ns();
	detail->traits.cpu = task_cpu(sleep->task);
	detail->disk = key->lock;
	detail->object.rec.size = 0;
	if (key->object)
		detail->object = *key->object;
	lm_detail_set_waiter(detail, sleep->task);
	lm_stack_copy(&detail->stack, &cpu->sleeper);
	lm_holder_init(&detail->holder, key->traits.reason);
	if (key->holder)
		lm_detail_set_holder(detail, current);
	lm_stack_copy(&detail->holder.stack, &cpu->stack);
	lm_stalls_commit(detail);
}

/* The waker's stack is in @cpu. */
static noinline void describe(struct lm_cpu *cpu, struct lm_buffer *buffer, const struct sleep *sleep,
			      enum tier tier)
{
	const struct lm_charge charge = { sleep->time, sleep->time, .first = true };
	struct lm_thread thread, waker;
	struct lm_object object;
	struct lm_key key = {
		.lock = sleep->disk,
		.traits.reason = LOCKMOD_REASON_INTERRUPT,
		.stack = &cpu->sleeper,
		.holder_stack = &cpu->stack,
		.thread = &thread,
		.task = sleep->task,
		.heavy = tier >= TIER_NAMED,
	};
	struct lm_target target;

	lm_waiter_describe(&thread, sleep->task);
	lm_unwind_sleeper(cpu, buffer, &cpu->sleeper, sleep->task);
	/* An idle task wakes others as it leaves the idle state, on behalf of interrupts. */
	if (in_task() && !is_idle_task(current)) {
		lm_holder_describe(&waker, current);
		key.traits.reason = LOCKMOD_REASON_TASK;
		key.traits.evidence = LOCKMOD_EVIDENCE_WAKER;
		key.holder = &waker;
		key.holder_task = current;
	}
	if (tier >= TIER_NAMED && lm_stack_copy_raw(&cpu->raw, sleep->task)) {
		lm_target_find(&target, &object, sleep->task, sleep->disk, &cpu->raw, &cpu->sleeper);
		key.object = object.rec.size ? &object : NULL;
		key.lock = target.disk;
	}
	lm_row_charge(lm_table_get_shared(buffer->shared, LOCKMOD_ROW_SLEEP, &key), &charge);
	if (tier == TIER_KEPT)
		keep(cpu, sleep, &key);
}

static noinline enum tier choose_long_tier(struct lm_cpu *cpu, const struct sleep *sleep)
{
	struct task_struct *task = sleep->task;
	bool longest = sleep->time >= lm_params.sleep_ns;
	bool kept = longest && lm_sleep_kind(task, READ_ONCE(task->__state)) ==
			       LOCKMOD_SLEEP_UNINTERRUPTIBLE;

	if (lm_rate_take(&cpu->long_sleeps[longest], sleep->start + sleep->time, LONG_COST_NS,
			 LONG_BURST * LONG_COST_NS))
		return kept ? TIER_KEPT : TIER_NAMED;
	if (kept)
		lm_stalls_drop(&lm_sleeps);
	return TIER_BRIEF;
}

static __always_inline enum tier choose_tier(struct lm_cpu *cpu, const struct sleep *sleep)
{
	enum tier tier = unlikely(sleep->time >= lm_params.stall_ns) ? choose_long_tier(cpu, sleep) :
								       TIER_BRIEF;
	u64 cost = SHORT_SHARE * lm_params.detail_ns;

	if (tier == TIER_BRIEF &&
	    (!cost || lm_rate_take(&cpu->short_sleeps, sleep->start + sleep->time, cost, SHORT_BURST * cost)))
		return TIER_DESCRIBED;
	return tier;
}

void lm_sleeps_end(struct task_struct *woken, struct lm_sleeper *slot, unsigned long frame)
{
	struct lm_sleeper opened;
	struct lm_update up;
	struct sleep sleep;
	enum tier tier;

	if (!lm_sleeper_close(slot, woken, &opened))
		return;
	sleep = (struct sleep){
		woken, opened.start, lm_elapsed(opened.start, lm_now()), opened.disk
	};
	up = lm_update_begin();
	if (unlikely(!up.cpu))
		return;
	tier = choose_tier(up.cpu, &sleep);
	if (tier == TIER_BRIEF) {
		count(up, &sleep);
	} else {
		/* From any deeper, there would be more than LM_OWN_FRAMES. */
		lm_unwind_at(up.cpu, up.buffer, &up.cpu->stack, frame);
		describe(up.cpu, up.buffer, &sleep, tier);
	}
	lm_update_end(up);
}
