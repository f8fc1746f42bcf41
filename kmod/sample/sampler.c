// SPDX-License-Identifier: GPL-2.0
/*
 * The timer that visits open waits for blame.c. It runs only while a wait for a sleeping
 * lock is open, and is jittered so that it cannot fall into step with a holder.
 */
#include <linux/bitmap.h>
#include <linux/irq_work.h>
#include <linux/vmalloc.h>
#include <linux/workqueue.h>

#include "compat.h"
#include "sample/blame.h"
#include "sample/ipi.h"
#include "sample/releases.h"
#include "sample/sampler.h"
#include "store/waits.h"

/* The most that one tick does. A round of all the waits then takes several. */
#define WAITS_PER_TICK	96
#define GROUPS_PER_TICK	64
/* A release is given up on this long after the round in which a wait last wanted it. */
#define STALE_NS	(100 * NSEC_PER_MSEC)
/* After this many jittered periods, the timer's phase is as good as random. */
#define REPLAYED_TICKS	8ULL

/* Drawn for each tick, so that one wait's coming and going does not always delay the same other. */
struct budget {
	unsigned int waits, unwinds;
};

unsigned long *lm_watched __read_mostly;

static unsigned int nr_groups;
static unsigned long running;
static bool stopping;
static struct hrtimer timer;

/* The timer's own, and while it is stopped, start_timer()'s. */
static unsigned int cursor, ticks = 1, ticks_in_round;
static u64 round_start, round_length;
static u64 busy, busy_in_round;		/* the time that the ticks themselves take */
static bool migrating;			/* it is moving to another CPU, within a round */

/*
 * Resumes the ticks as if they had never stopped. The timer stops only just after a tick, so
 * a fresh phase would bring the next one early, and overcharge waits that follow a short gap.
 */
static void start_timer(void)
{
	u64 now = ktime_get_mono_fast_ns();
	u64 next = max(round_start, lm_elapsed(REPLAYED_TICKS * lm_params.sample_ns, now));

	do {
		if (!migrating)
			round_start = next;
		next += lm_jitter(lm_params.sample_ns);
	} while (next <= now);
	migrating = false;
	hrtimer_start(&timer, next - now, HRTIMER_MODE_REL_PINNED_HARD);
}

static void start_from_work(struct work_struct *work)
{
	start_timer();
}

static DECLARE_WORK(housekeeping_work, start_from_work);

/* Where the timer should run: on this CPU, unless it is isolated and another is not. */
static unsigned int timer_cpu(void)
{
	unsigned int cpu;

	if (lm_cpu_isolated(smp_processor_id()))
		for_each_online_cpu(cpu)
			if (!lm_cpu_isolated(cpu))
				return cpu;
	return smp_processor_id();
}

static void start_from_irq(struct irq_work *work)
{
	unsigned int cpu = timer_cpu();

	if (cpu == smp_processor_id())
		start_timer();
	else
		schedule_work_on(cpu, &housekeeping_work);
}

static struct irq_work start_work = IRQ_WORK_INIT_HARD(start_from_irq);

/* Probe context. */
void __lm_sampler_watch(unsigned int group)
{
	/* Both are full barriers, and pair with the one in should_stop(). */
	if (!test_and_set_bit(group, lm_watched) && !test_and_set_bit(0, &running))
		irq_work_queue(&start_work);
}

/* Returns nr_groups if there is none. */
static unsigned int next_watched(unsigned int group)
{
	/* Probes set bits meanwhile, and one that is missed is found in the next round. */
	return data_race(find_next_bit(lm_watched, nr_groups, group));
}

static bool should_stop(void)
{
	if (next_watched(0) < nr_groups)
		return false;
	lm_releases_cancel_stale(U64_MAX);
	clear_bit_unlock(0, &running);
	/* Pairs with __lm_sampler_watch(): it starts the timer, or we see its group. */
	smp_mb__after_atomic();
	return next_watched(0) == nr_groups || test_and_set_bit(0, &running);
}

/* Visits the rest of the cursor's group. Returns false if the tick has done enough. */
static bool visit_group(struct lm_tick *tick, struct budget *budget)
{
	unsigned int group = cursor / LM_SLOTS_PER_GROUP, end = (group + 1) * LM_SLOTS_PER_GROUP;
	bool whole = cursor % LM_SLOTS_PER_GROUP == 0, wanted = false, more = true;

	if (whole) {
		clear_bit(group, lm_watched);
		/* Pairs with lm_waits_claim(): it sets the bit again, or we see its slot. */
		smp_mb__after_atomic();
	}
	/*
	 * Stop before looking at the next slot. A wait that is found by one tick and left for
	 * the next would count only if it lasted through both.
	 */
	for (; more && cursor < end; cursor++) {
		if (!READ_ONCE(lm_waits.slots[cursor].task))
			continue;
		wanted |= lm_blame_visit(tick, lm_wait_at(cursor));
		more = --budget->waits && tick->unwound < budget->unwinds;
	}
	if (wanted || cursor < end)
		set_bit(group, lm_watched);
	return more;
}

static void visit_waits(struct lm_tick *tick)
{
	struct budget budget = {
		.waits = WAITS_PER_TICK - lm_random_below(WAITS_PER_TICK / 3),
		.unwinds = LM_UNWINDS_PER_TICK - lm_random_below(LM_UNWINDS_PER_TICK / 3),
	};
	unsigned int groups, group;

	if (!cursor) {
		if (atomic_read(&lm_releases_awaited))
			lm_releases_cancel_stale(lm_elapsed(STALE_NS, round_start));
		round_length = lm_elapsed(round_start, tick->now) ?: 1;
		ticks_in_round = ticks;
		busy_in_round = busy;
		round_start = tick->now;
		ticks = 0;
		busy = 0;
	}
	ticks++;
	tick->round = round_length;
	tick->usual_round = ticks_in_round * lm_params.sample_ns * 3 / 2 + busy_in_round;

	for (groups = 0; groups < GROUPS_PER_TICK; groups++) {
		group = next_watched(cursor / LM_SLOTS_PER_GROUP);
		if (group == nr_groups) {
			cursor = 0;
			return;
		}
		cursor = max(cursor, group * LM_SLOTS_PER_GROUP);
		if (!visit_group(tick, &budget))
			break;
	}
	if (cursor == lm_waits.nr)
		cursor = 0;
}

static enum hrtimer_restart on_tick(struct hrtimer *unused)
{
	struct lm_update up;
	struct lm_tick tick;

	if (READ_ONCE(stopping))
		return HRTIMER_NORESTART;
	up = lm_update_begin();
	if (up.cpu) {
		lm_blame_start(&tick, up.buffer->shared);
		visit_waits(&tick);
		lm_blame_finish(&tick);
		lm_update_end(up);
		busy += max_t(s64, ktime_get_mono_fast_ns() - tick.now, 0);
		if (!tick.deferred && !cursor && should_stop())
			return HRTIMER_NORESTART;
	}
	/* The CPU has been isolated since the timer came to it. */
	if (timer_cpu() != smp_processor_id()) {
		migrating = true;
		irq_work_queue(&start_work);
		return HRTIMER_NORESTART;
	}
	hrtimer_set_expires(&timer, ktime_get() + lm_jitter(lm_params.sample_ns));
	return HRTIMER_RESTART;
}

int lm_sampler_init(void)
{
	nr_groups = lm_waits.nr / LM_SLOTS_PER_GROUP;
	lm_watched = lm_alloc(BITS_TO_LONGS(nr_groups) * sizeof(long), NUMA_NO_NODE);
	if (!lm_watched)
		return -ENOMEM;
	/* With every group marked already, no probe ever starts the timer. */
	if (!lm_params.sample_hz)
		bitmap_fill(lm_watched, nr_groups);
	hrtimer_setup(&timer, on_tick, CLOCK_MONOTONIC, HRTIMER_MODE_REL_HARD);
	return 0;
}

/*
 * Before the probes go, since a wait that they leave open no longer keeps its lock in being.
 * A tick runs with interrupts off, so after this none does anything.
 */
void lm_sampler_stop(void)
{
	WRITE_ONCE(stopping, true);
	synchronize_rcu();
}

/* The probes are gone. Each step can be started only by those before it. */
void lm_sampler_uninit(void)
{
	irq_work_sync(&start_work);
	cancel_work_sync(&housekeeping_work);
	hrtimer_cancel(&timer);
	vfree(lm_watched);
}
