// SPDX-License-Identifier: GPL-2.0
/*
 * Closes windows: flips the tables, and moves the old ones into the history.
 *
 * A thread does so once a window, or sooner when a table is filling up. Readers do it
 * themselves, so they do not depend on that thread getting a CPU.
 */
#include <linux/delay.h>
#include <linux/irq_work.h>
#include <linux/kthread.h>
#include <linux/ktime.h>

#include "history/ageing.h"
#include "history/callers.h"
#include "history/drain.h"
#include "history/pack.h"
#include "history/workloads.h"
#include "probe/backlog.h"
#include "probe/queue.h"
#include "sample/blame.h"
#include "store/cpu.h"
#include "store/disks.h"
#include "store/stalls.h"

/* An update lasts microseconds, unless its CPU is virtual and was descheduled. */
#define SPIN_NS		(50 * NSEC_PER_USEC)
#define LATE_NS		(20 * NSEC_PER_MSEC)
/* The least time between the flips that readers ask for. */
#define READER_GAP_NS	(2 * NSEC_PER_MSEC)
/* The most windows that a storm makes in place of one. */
#define HURRIED_WINDOWS	10
/* Before it closes a window early, the thread rests so many times as long as it has worked. */
#define REST_RATIO	19

/* The drain's own, and the copy for readers that the spinlock protects. */
static struct lm_lifetime lifetime, published;
static DEFINE_SPINLOCK(published_lock);

/* The window that has been flipped and not yet collected, if pending. */
static struct lm_span closing;
static bool pending;
/* The drains that were put off before their flip, for the next window to count. */
static u64 late_flushes;

static struct task_struct *thread;

static void publish(void)
{
	spin_lock(&published_lock);
	published = lifetime;
	spin_unlock(&published_lock);
}

void lm_lifetime_read(struct lm_lifetime *copy)
{
	spin_lock(&published_lock);
	*copy = published;
	spin_unlock(&published_lock);
}

static bool wait_for_cpus(void)
{
	u64 start = ktime_get_ns(), waited;

	while (!lm_cpus_left()) {
		waited = ktime_get_ns() - start;
		if (waited > LATE_NS)
			return false;
		if (waited > SPIN_NS)
			usleep_range(200, 400);
		else
			cpu_relax();
	}
	return true;
}

static void add_to_lifetime(struct lm_table *table)
{
	struct lm_tally tally;
	struct lm_rec *rec;
	struct lm_row *row;
	unsigned int i;

	lm_table_for_each(rec, table) {
		row = lm_rec_row(rec);
		if (!row || !lm_kind_is(rec->kind, LOCKMOD_MEASURE_WAITS))
			continue;
		if (!row->histogram && !lm_stats_imply_buckets(&row->stats))
			closing.counters[LOCKMOD_COUNTER_ESTIMATED] += row->stats.count - 2;
		if (!lockmod_row_is_primary(rec->kind))
			continue;
		lm_row_tally(table->base, row, &tally);
		lm_tally_merge(&lifetime.totals[row->traits.type], &tally);
		lm_callers_add(row->traits.type, lm_deref(table->base, row->stack), &row->stats);
	}
	for (i = 0; i < LOCKMOD_NR_COUNTERS; i++)
		lifetime.span.counters[i] += closing.counters[i];
}

static bool collect(void)
{
	struct lm_table *table = lm_retired_table();

	if (!wait_for_cpus() || !lm_blame_collect(table, LATE_NS)) {
		closing.counters[LOCKMOD_COUNTER_LATE_DRAINS]++;
		return false;
	}
	lm_disks_collect(table);
	lm_cpus_collect(closing.counters);
	lm_stalls_rank(&lm_stalls);
	lm_stalls_rank(&lm_sleeps);

	if (!lm_table_empty(table) || memchr_inv(closing.counters, 0, sizeof(closing.counters))) {
		add_to_lifetime(table);
		lm_workloads_add(table, closing.start, closing.end);
		closing.first = ++lifetime.span.last;
		closing.last = closing.first;
		lm_pack(table, &closing, lm_history.windows.prev, U32_MAX);
	} else if (!lm_table_fresh(table)) {
		lm_table_reset(table);
	}
	lifetime.span.end = closing.end;
	lifetime.span.wall = closing.wall;
	publish();
	pending = false;
	return true;
}

/*
 * Moves all waits that have ended into the history. Returns false if a CPU stayed in a
 * update for too long; nothing is lost, and the next call goes on from there.
 */
bool lm_drain(void)
{
	lockdep_assert_held(&lm_mutex);

	if (pending && !collect())
		return false;
	if (!lm_backlog_flush()) {
		late_flushes++;
		return false;
	}

	/* The shared table that is not in use is empty, and free to merge in. */
	lm_ageing_make_room(lm_retired_table(), lm_cpus_used());

	closing = (struct lm_span){
		.start = lifetime.span.end,
		.end = ktime_get_ns(),
		.wall = ktime_get_real_ns(),
		.counters[LOCKMOD_COUNTER_LATE_DRAINS] = late_flushes,
	};
	late_flushes = 0;
	pending = true;
	lm_queue_carry_over(&lm_shared_tables[lm_half]);
	lm_cpus_flip();
	return collect();
}

/* As lm_drain(), for the waits that ended before @time. Readers can share one flip. */
bool lm_drain_since(u64 time)
{
	u64 gap = ktime_get_ns() - lifetime.span.end;

	if (lifetime.span.end >= time)
		return true;
	if (gap < READER_GAP_NS)
		fsleep(DIV_ROUND_UP(READER_GAP_NS - gap, NSEC_PER_USEC));
	return lm_drain();
}

static void wake_thread(struct irq_work *work)
{
	wake_up_process(thread);
}

/* Sleeps for @timeout, or for as little as @rest if a table is filling up. */
static void doze(long timeout, long rest)
{
	unsigned long start = jiffies;
	long left;

	for (;;) {
		set_current_state(TASK_IDLE);
		left = (READ_ONCE(lm_tables_filling) ? rest : timeout) - (jiffies - start);
		if (kthread_should_stop() || left <= 0)
			break;
		schedule_timeout(left);
	}
	__set_current_state(TASK_RUNNING);
}

static int drain_thread(void *unused)
{
	long window = msecs_to_jiffies(lm_params.window_ms), rest = 0;
	u64 used;

	while (!kthread_should_stop()) {
		doze(window, min(rest, window));
		used = current->se.sum_exec_runtime;
		rt_mutex_lock(&lm_mutex);
		/* A reader may have done it just now. */
		if (ktime_get_ns() - lifetime.span.end >= lm_params.window_ns / HURRIED_WINDOWS)
			lm_drain();
		rt_mutex_unlock(&lm_mutex);
		used = current->se.sum_exec_runtime - used;
		rest = max_t(long, nsecs_to_jiffies(used * REST_RATIO),
			     DIV_ROUND_UP(window, 2 * HURRIED_WINDOWS));
	}
	return 0;
}

int lm_drain_init(void)
{
	unsigned int type;

	lifetime.span.start = ktime_get_ns();
	lifetime.span.end = lifetime.span.start;
	for (type = 0; type < LOCKMOD_NR_TYPES; type++)
		lifetime.totals[type].stats = LM_STATS_EMPTY;
	publish();
	lm_callers_reset();
	lm_workloads_init(lifetime.span.start);
	/* On PREEMPT_RT any other kind is left to a thread, which stops with its CPU. */
	lm_filling_work = IRQ_WORK_INIT_HARD(wake_thread);

	thread = kthread_run(drain_thread, NULL, "lockmod");
	return PTR_ERR_OR_ZERO(thread);
}

/* The probes are gone. */
void lm_drain_uninit(void)
{
	irq_work_sync(&lm_filling_work);
	kthread_stop(thread);
}
