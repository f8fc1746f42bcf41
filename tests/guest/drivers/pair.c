// SPDX-License-Identifier: GPL-2.0
/* "pair": a known number of waits, each of which the kernel is sure to trace. */
#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/mmzone.h>
#include <linux/sched/signal.h>

#include "lmt.h"

/* Each round goes through these in order. */
enum step { IDLE, START, HELD, GO, WAITING };

struct pair {
	const struct lmt_command *command;
	void *lock;
	struct task_struct *waiter;
	bool spins, needs_decoy, irqs_off;
	atomic_t step, arrived, finished;
};

/* Returns false if the thread is to stop. */
static bool sleep_until(struct pair *pair, enum step step)
{
	while (atomic_read_acquire(&pair->step) != step) {
		if (current->flags & PF_KTHREAD && kthread_should_stop())
			return false;
		usleep_range(50, 100);
	}
	return true;
}

static void spin_until(atomic_t *word, int value)
{
	while (atomic_read_acquire(word) < value)
		cpu_relax();
}

/* Tasks that will spin meet first, so that from then on none needs the scheduler or an IPI. */
static void enter_round(struct pair *pair)
{
	if (!pair->spins)
		return;
	preempt_disable();
	atomic_inc(&pair->arrived);
	spin_until(&pair->arrived, 2 + pair->needs_decoy);
	if (pair->irqs_off)
		local_irq_disable();
}

static void leave_round(struct pair *pair)
{
	if (pair->irqs_off)
		local_irq_enable();
	if (pair->spins)
		preempt_enable();
	atomic_inc(&pair->finished);
}

static int spinlock_word(void *lock)
{
	return atomic_read(&((raw_spinlock_t *)lock)->raw_lock.val);
}

/* Whether the waiter is past contention_begin, judging by the lock and the task alone. */
static bool waiter_is_waiting(struct pair *pair)
{
	enum lmt_kind kind = pair->command->kind;

	if (atomic_read_acquire(&pair->step) != WAITING)
		return false;
	if (pair->needs_decoy)
		return spinlock_word(pair->lock) & _Q_TAIL_MASK;
#ifndef CONFIG_PREEMPT_RT
	if (lmt_kind_spins(kind))
		return arch_spin_is_locked(&((rwlock_t *)pair->lock)->raw_lock.wait_lock);
#endif
	return !lmt_kind_spins(kind) && !task_is_running(pair->waiter);
}

static enum lmt_kind holder_kind(enum lmt_kind kind)
{
	bool reads = kind == LMT_RWSEM_READ || kind == LMT_PERCPU_READ || kind == LMT_RWLOCK_READ;

	return reads ? kind + 1 : kind;
}

static noinline void lmt_pair_hold(struct pair *pair)
{
	enum lmt_kind kind = holder_kind(pair->command->kind);
	bool may_sleep = lmt_kind_may_sleep_holding(kind);
	long us = pair->command->hold_us;

	lmt_lock(kind, pair->lock, false);
	atomic_set_release(&pair->step, HELD);
	/* The first waiter on a spinlock is not traced, so a decoy takes that place. */
	while (pair->needs_decoy && !(spinlock_word(pair->lock) & _Q_PENDING_MASK))
		cpu_relax();
	atomic_set_release(&pair->step, GO);

	while (!waiter_is_waiting(pair)) {
		if (may_sleep)
			usleep_range(200, 400);
		else
			cpu_relax();
	}
	if (may_sleep)
		usleep_range(us, us);
	else
		lmt_spin_us(us);
	lmt_unlock(kind, pair->lock);
}

static int holder(void *data)
{
	struct pair *pair = data;

	while (sleep_until(pair, START)) {
		enter_round(pair);
		lmt_pair_hold(pair);
		leave_round(pair);
	}
	return 0;
}

static int decoy(void *data)
{
	struct pair *pair = data;

	while (sleep_until(pair, START)) {
		enter_round(pair);
		spin_until(&pair->step, HELD);
		lmt_lock(pair->command->kind, pair->lock, false);
		lmt_unlock(pair->command->kind, pair->lock);
		leave_round(pair);
	}
	return 0;
}

static noinline u64 lmt_pair_wait(struct pair *pair)
{
	u64 start, time;

	atomic_set_release(&pair->step, WAITING);
	start = ktime_get_mono_fast_ns();
	lmt_lock(pair->command->kind, pair->lock, false);
	time = ktime_get_mono_fast_ns() - start;
	lmt_unlock(pair->command->kind, pair->lock);
	return time;
}

/* Helpers that spin must not share a CPU with the waiter, or with each other. */
static struct task_struct *start_helper(int (*function)(void *), struct pair *pair,
					const char *name, unsigned int offset)
{
	struct task_struct *task = kthread_create(function, pair, "%s", name);

	if (!IS_ERR(task)) {
		kthread_bind(task, (task_cpu(current) + offset) % num_online_cpus());
		wake_up_process(task);
	}
	return task;
}

static u64 run_rounds(struct pair *pair)
{
	u64 time = 0;
	long round;

	for (round = 0; round < pair->command->rounds; round++) {
		atomic_set(&pair->finished, 0);
		atomic_set(&pair->arrived, 0);
		atomic_set_release(&pair->step, START);
		enter_round(pair);
		if (pair->spins)
			spin_until(&pair->step, GO);
		else
			sleep_until(pair, GO);
		time += lmt_pair_wait(pair);
		leave_round(pair);
		while (atomic_read(&pair->finished) < 2 + pair->needs_decoy)
			usleep_range(50, 100);
	}
	return time;
}

static void *choose_lock(const struct lmt_command *command)
{
	if (command->kind == LMT_SPINLOCK && command->siglock)
		return &rcu_dereference_raw(current->sighand)->siglock;
	if (command->kind == LMT_SPINLOCK && command->zone)
		return &NODE_DATA(0)->node_zones[ZONE_MOVABLE].lock;
#ifndef CONFIG_PREEMPT_RT
	if (command->kind == LMT_RAW_SPINLOCK && command->mmap)
		return &current->mm->mmap_lock.wait_lock;
#endif
	return lmt_lock_of(&lmt_locks[command->lock], command->kind);
}

int lmt_pair(const struct lmt_command *command)
{
	enum lmt_kind kind = command->kind;
	struct pair pair = {
		.command = command,
		.lock = choose_lock(command),
		/* The kernel takes these in interrupts too. */
		.irqs_off = lmt_kind_spins(kind) && (command->siglock || command->zone),
		.waiter = current,
		.spins = lmt_kind_spins(kind),
		.needs_decoy = lmt_kind_spins(kind) &&
			       (kind == LMT_SPINLOCK || kind == LMT_RAW_SPINLOCK),
	};
	struct task_struct *holding, *decoying = NULL;
	int err = 0;

	if (command->hold_us < 0 || (lmt_kind_spins(kind) && num_online_cpus() < 3))
		return -EINVAL;

	migrate_disable();
	holding = start_helper(holder, &pair, "lmt_holder", 1);
	if (pair.needs_decoy)
		decoying = start_helper(decoy, &pair, "lmt_decoy", 2);
	if (IS_ERR(holding) || IS_ERR(decoying))
		err = -ENOMEM;
	else
		lmt_report(command, command->rounds, run_rounds(&pair));
	migrate_enable();

	if (!IS_ERR_OR_NULL(decoying))
		kthread_stop(decoying);
	if (!IS_ERR(holding))
		kthread_stop(holding);
	return err;
}
