// SPDX-License-Identifier: GPL-2.0
/*
 * The timer that visits the slots of the open waits for blame.c. It runs only while sleeping locks
 * are being waited for, and is jittered so that it cannot fall into step with a holder.
 *
 * Each tick goes round the busy slots: those in recent use, and a few waits of each lock. Then it
 * takes a few steps round the rest, which are the crowds. A tick has a budget, and spends it in short
 * pieces with interrupts on between them.
 */
#include <linux/bitmap.h>
#include <linux/irq_work.h>
#include <linux/vmalloc.h>
#include <linux/workqueue.h>

#include "compat.h"
#include "sample/blame.h"
#include "sample/sampler.h"
#include "sample/stacks.h"

/*
 * A tick spends at most BUSY_COST on the busy slots. The crowds get what that leaves of TICK_COST,
 * and at least CROWD_COST. A round that is cut short weighs short waits less well, so old waits
 * leave the busy slots long before that, once a round costs more than EASY_COST.
 */
#define BUSY_COST	84000U
#define TICK_COST	72000U
#define CROWD_COST	12000U
#define EASY_COST	32000U
#define PIECE_GAP_NS	(20 * NSEC_PER_USEC)
/* The slots that one search of a bitmap covers. */
#define SEARCH_SLOTS	4096
/* A round of the crowds takes at least so many ticks, unless they are very small. */
#define CROWD_TICKS	32
#define CROWD_STEPS	4
/* A slot stays busy until so many rounds have found it unused. */
#define IDLE_ROUNDS	16
/* After this many jittered periods, the timer's phase is as good as random. */
#define REPLAYED_TICKS	8ULL

/* The bits of timer_state. */
#define RUNNING		BIT(0)
#define KICKED		BIT(1)	/* a slot has become busy during this round */

struct sweep {
	unsigned long *slots;
	unsigned int cursor;
	u64 start, last_start;	/* of this round, and of the one before */
};

/* What the last round found in a busy slot. */
struct passage {
	u64 time;		/* 0 if the slot was not busy */
	unsigned int seq, idle_rounds;
};

/* Probes set these bits. */
static unsigned long *busy_slots __read_mostly;
static atomic_t timer_state;
static bool stopping;
static struct hrtimer timer;

/* The timer's own, and while it is stopped, start_timer()'s. */
static struct sweep busy, crowds;
static struct passage *passages;
static unsigned int nr_in_crowds;
static bool found_busy;			/* in this round */
static unsigned int ticks = 1;		/* likewise */
static u64 working;			/* likewise: the time that the ticks themselves take */
static bool migrating;			/* it is moving to another CPU, within a round */

static struct lm_tick tick;
static struct {
	bool begun, unfinished;		/* the second is about a visit */
	struct sweep *sweep;		/* NULL once both are done */
	unsigned int spent, limit, steps;
} progress;

/*
 * Resumes the ticks as if they had never stopped. The timer stops only just after a tick, so
 * a fresh phase would bring the next one early, and overcharge waits that follow a short gap.
 */
static void start_timer(void)
{
	u64 now = ktime_get_mono_fast_ns();
	u64 next = max(busy.start, lm_elapsed(REPLAYED_TICKS * lm_params.sample_ns, now));

	do {
		if (!migrating)
			busy.start = next;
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

static bool suits_timer(unsigned int cpu)
{
	return lm_cpu_get(cpu) && !lm_cpu_isolated(cpu);
}

/* Where the timer should run: on this CPU, unless another suits it and this does not. */
static unsigned int timer_cpu(void)
{
	unsigned int cpu;

	if (!suits_timer(smp_processor_id()))
		for_each_online_cpu(cpu)
			if (suits_timer(cpu))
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

/* Any context. */
void __lm_sampler_watch(struct lm_wait *wait)
{
	WRITE_ONCE(wait->watched, true);
	/* Both are full barriers, and pair with those in unwatch() and start_busy_round(). */
	if (!test_and_set_bit(wait->slot, busy_slots) &&
	    !(atomic_fetch_or(RUNNING | KICKED, &timer_state) & RUNNING))
		irq_work_queue(&start_work);
}

/* Takes a slot out of the busy ones, unless it has changed since it had @seq. */
static void unwatch(struct lm_wait *wait, unsigned int seq)
{
	clear_bit(wait->slot, busy_slots);
	/* Pairs with __lm_sampler_watch(): a probe that finds the flag clear sets the bit for good. */
	smp_mb__after_atomic();
	WRITE_ONCE(wait->watched, false);
	/* Pairs with lm_waits_claim(): the begin sees the flag clear, or we see its slot. */
	smp_mb();
	/* Pairs with lm_waits_free(): a wait that has come and gone has changed the seq. */
	if ((smp_load_acquire(&lm_waits.slots[wait->slot].task) && !(seq & 1)) ||
	    READ_ONCE(wait->seq) != seq)
		__lm_sampler_watch(wait);
	else
		passages[wait->slot].time = 0;
}

static void set_in_crowd(unsigned int slot, bool in_crowd)
{
	if (test_bit(slot, crowds.slots) == in_crowd)
		return;
	__change_bit(slot, crowds.slots);
	nr_in_crowds += in_crowd ? 1 : -1;
}

/* Returns false if the visit has to be finished in the next piece. */
static bool visit(struct sweep *sweep, unsigned int slot)
{
	struct passage *passage = &passages[slot];
	struct lm_wait *wait = lm_wait_at(slot);
	unsigned int seq = READ_ONCE(wait->seq);
	enum lm_visit next;

	tick.spent += LM_COST_SLOT;
	/* The other sweep will find a wait that is new, and only that can weigh it. */
	if (sweep == &crowds && test_bit(slot, busy_slots))
		return true;
	next = lm_blame_visit(&tick, wait, passage->time ? tick.now - passage->time :
					   busy.start - busy.last_start);
	if (next == LM_VISIT_UNFINISHED)
		return false;
	set_in_crowd(slot, next == LM_VISIT_SELDOM);
	if (sweep == &crowds) {
		if (next == LM_VISIT_OFTEN)
			__lm_sampler_watch(wait);
		return true;
	}

	passage->idle_rounds = next == LM_VISIT_EMPTY && seq == passage->seq ? passage->idle_rounds + 1 : 0;
	passage->seq = seq;
	passage->time = tick.now;
	found_busy = true;
	if (next == LM_VISIT_EMPTY ? passage->idle_rounds >= IDLE_ROUNDS : next != LM_VISIT_OFTEN)
		unwatch(wait, seq);
	return true;
}

/* Visits the sweep's next slot, if there is one nearby. Returns false at the end of a round. */
static bool step(struct sweep *sweep)
{
	unsigned int end = min(sweep->cursor + SEARCH_SLOTS, lm_waits.nr);
	/* Probes set bits meanwhile, and one that is missed is found in the next round. */
	unsigned int slot = data_race(find_next_bit(sweep->slots, end, sweep->cursor));

	tick.spent += (slot - sweep->cursor) * LM_COST_SEARCH / SEARCH_SLOTS;
	progress.unfinished = slot < end && !visit(sweep, slot);
	sweep->cursor = slot;
	if (slot < end && !progress.unfinished) {
		sweep->cursor++;
		progress.steps++;
	}
	if (sweep->cursor < lm_waits.nr)
		return true;
	sweep->cursor = 0;
	return false;
}

static void start_busy_round(void)
{
	/* Fully ordered: a slot that this round misses sets the flag again. */
	if (atomic_read(&timer_state) & KICKED)
		atomic_fetch_andnot(KICKED, &timer_state);
	lm_releases_rest(lm_elapsed(NSEC_PER_SEC, min(busy.last_start, crowds.last_start)));
	busy.last_start = busy.start;
	busy.start = max(tick.now, busy.last_start + 1);
	tick.usual_round = ticks * lm_params.sample_ns * 3 / 2 + working;
	tick.round++;
	found_busy = false;
	ticks = 0;
	working = 0;
}

static void start_tick(void)
{
	tick.start = tick.now;
	if (!busy.cursor)
		start_busy_round();
	ticks++;
	progress.begun = true;
	progress.sweep = &busy;
	progress.spent = 0;
	/* Drawn for each tick, so that one wait's coming and going does not always delay the same other. */
	progress.limit = BUSY_COST - lm_random_below(BUSY_COST / 3);
}

static unsigned int spent_by_tick(void)
{
	return progress.spent + tick.spent + tick.spent_elsewhere;
}

/*
 * A tick stops before it looks at the next slot. A wait that is found by one tick and left for
 * the next would count only if it lasted through both.
 */
static void advance(void)
{
	bool may_go_on = progress.unfinished || spent_by_tick() < progress.limit;

	if (progress.sweep == &busy) {
		if (may_go_on && step(&busy))
			return;
		progress.sweep = &crowds;
		tick.loaded = ticks > 1 || spent_by_tick() > EASY_COST;
		progress.limit = max(spent_by_tick() + CROWD_COST, TICK_COST);
		progress.steps = 0;
	} else if (!may_go_on || progress.steps >= CROWD_STEPS + nr_in_crowds / CROWD_TICKS) {
		progress.sweep = NULL;
	} else if (!nr_in_crowds || !step(&crowds)) {
		crowds.last_start = crowds.start;
		crowds.start = tick.now;
		progress.sweep = NULL;
	}
}

/*
 * Unwinds wait until the busy slots have been passed. Otherwise a wait would delay the visit to a
 * later slot, where its holder may be waiting in turn by then.
 */
static bool should_unwind(void)
{
	return lm_samples_need_unwind() && (progress.sweep != &busy || progress.unfinished);
}

/* Returns whether the tick has more to do. */
static bool run_piece(struct lm_table *table)
{
	tick.table = table;
	tick.now = ktime_get_mono_fast_ns();
	tick.spent = 0;
	tick.spent_elsewhere = 0;
	if (!progress.begun)
		start_tick();
	if (should_unwind())
		lm_samples_unwind();
	else if (lm_samples_collect(&tick))
		while (progress.sweep && !lm_piece_is_full(&tick) && !should_unwind()) {
			advance();
			if (progress.unfinished)
				break;
		}
	lm_ipi_send();
	progress.spent = spent_by_tick();
	return progress.sweep || lm_samples_need_unwind();
}

static bool should_stop(void)
{
	if (busy.cursor || found_busy || nr_in_crowds || atomic_read(&timer_state) != RUNNING)
		return false;
	lm_releases_rest(U64_MAX);
	/* Pairs with __lm_sampler_watch(): it starts the timer, or we see its flag. */
	return atomic_cmpxchg(&timer_state, RUNNING, 0) == RUNNING;
}

static enum hrtimer_restart restart_in(u64 delay)
{
	hrtimer_set_expires(&timer, ktime_get() + delay);
	return HRTIMER_RESTART;
}

/* Returns whether the tick has more to do, as it has if the drain is in the way. */
static bool try_piece(struct lm_table *table)
{
	bool more;

	if (!raw_spin_trylock(&lm_sampler_lock))
		return true;
	more = run_piece(table);
	raw_spin_unlock(&lm_sampler_lock);
	return more;
}

static enum hrtimer_restart on_tick(struct hrtimer *unused)
{
	struct lm_update up;
	u64 took = 0;
	bool more;

	if (READ_ONCE(stopping))
		return HRTIMER_NORESTART;
	up = lm_update_begin();
	if (up.cpu) {
		more = try_piece(up.buffer->shared);
		lm_update_end(up);
		if (more)
			return restart_in(PIECE_GAP_NS);
		progress.begun = false;
		took = lm_elapsed(tick.start, ktime_get_mono_fast_ns());
		working += took;
		if (should_stop())
			return HRTIMER_NORESTART;
	}
	/* The CPU has been isolated since the timer came to it, or has no tables. */
	if (timer_cpu() != smp_processor_id()) {
		migrating = true;
		irq_work_queue(&start_work);
		return HRTIMER_NORESTART;
	}
	/* On a slow machine the rate gives way, so that the ticks take at most half of the time. */
	return restart_in(max(lm_elapsed(took, lm_jitter(lm_params.sample_ns)),
			      min(took, lm_params.sample_ns * 4)));
}

int lm_sampler_init(void)
{
	size_t bitmap = L1_CACHE_ALIGN(BITS_TO_LONGS(lm_waits.nr) * sizeof(long));
	unsigned int slot;

	busy_slots = lm_alloc(2 * bitmap + lm_waits.nr * sizeof(*passages), NUMA_NO_NODE);
	if (!busy_slots)
		return -ENOMEM;
	busy.slots = busy_slots;
	crowds.slots = (void *)busy_slots + bitmap;
	passages = (void *)busy_slots + 2 * bitmap;
	/* With every slot marked already, no probe ever starts the timer. */
	for (slot = 0; !lm_params.sample_hz && slot < lm_waits.nr; slot++)
		lm_wait_at(slot)->watched = true;
	hrtimer_setup(&timer, on_tick, CLOCK_MONOTONIC, HRTIMER_MODE_REL_HARD);
	return 0;
}

/*
 * Before the probes go, since a wait that they leave open no longer keeps its lock in being.
 * A piece runs with interrupts off, so after this none does anything.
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
	vfree(busy_slots);
}
