// SPDX-License-Identifier: GPL-2.0
/*
 * "fire": a storm that needs no second CPU. It fires the two tracepoints itself, on locks that
 * it makes look held, and times whatever is attached to them. Under QEMU's -icount 0, a
 * nanosecond is an instruction.
 */
#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/mm.h>
#include <linux/prandom.h>
#include <linux/random.h>
#include <linux/sched/clock.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <trace/events/lock.h>

#include "lmt.h"

#define LEVELS		8
#define MAX_LOCKS	65536
#define MAX_HOLDERS	1024
#define MAX_WARM_UP_MS	100L
#define MAX_IRQS_OFF_US	10
#define RWSEM_WRITER	1

/* In a slab object, as most locks are, and in none that a tool can name. */
struct object {
	unsigned long before[16];
	union {
		raw_spinlock_t spinlock;
		struct mutex mutex;	/* protects nothing */
		struct rw_semaphore rwsem;
	};
};

struct share {
	u64 count, time;
};

struct totals {
	u64 count, time, begin, end, end_max;
};

struct storm {
	const struct lmt_command *command;
	unsigned int flags;
	struct object *objects[MAX_LOCKS];
	struct task_struct *holders[MAX_HOLDERS];
	struct rnd_state random;

	/* The wait in progress. */
	void *lock;
	unsigned int path, holder;
	u64 length;

	u64 fired;
	struct totals measured;
	struct share by_path[LMT_SHARES], by_holder[LMT_SHARES];
};

static void set_owner(struct storm *storm, struct task_struct *owner)
{
	struct rw_semaphore *rwsem = storm->lock;
	struct mutex *mutex = storm->lock;

	if (storm->command->kind == LMT_MUTEX) {
		atomic_long_set(&mutex->owner, (long)owner);
	} else if (storm->command->kind == LMT_RWSEM_WRITE && !storm->command->mmap) {
		atomic_long_set(&rwsem->count, RWSEM_WRITER);
		atomic_long_set(&rwsem->owner, (long)owner);
	}
}

static void take_turn(void *lock)
{
	trace_contention_begin(lock, LCB_F_SPIN);
	trace_contention_end(lock, 0);
}

/* With preemption off. A long wait sleeps if it can, and else sees every CPU have the lock. */
static void pass_time(struct storm *storm)
{
	u64 end = sched_clock() + storm->length;
	unsigned int i;

	if (storm->length >= NSEC_PER_MSEC && storm->flags != LCB_F_SPIN) {
		preempt_enable();
		fsleep(storm->length / NSEC_PER_USEC);
		preempt_disable();
		return;
	}
	if (storm->length >= NSEC_PER_MSEC)
		smp_call_function(take_turn, storm->lock, true);
	/* The clock and cpu_relax() are both slow to emulate. */
	while (sched_clock() < end)
		for (i = 0; i < 100; i++)
			barrier();
}

static void add_share(struct share *shares, unsigned int index, u64 time)
{
	shares[index % LMT_SHARES].count++;
	shares[index % LMT_SHARES].time += time;
}

/*
 * A real wait has about two locking functions above its caller. These two get the names of
 * copies of spin_lock(), which tools must take for locking functions even in a module.
 */
static void slow_path(struct storm *storm) __asm__("spin_lock.slow_path");
static void fast_path(struct storm *storm) __asm__("spin_lock.fast_path");

/* Interrupts come only between the probes, so that they are not counted in either. */
static noinline void slow_path(struct storm *storm)
{
	struct totals *totals = &storm->measured;
	unsigned int flags = storm->flags;
	u64 clock[5], reading, end;
	void *lock = storm->lock;

	set_owner(storm, storm->holders[storm->holder]);
	preempt_disable();
	local_irq_disable();
	clock[0] = sched_clock();
	clock[1] = sched_clock();
	trace_contention_begin(lock, flags);
	clock[2] = sched_clock();
	if (!storm->command->irqs_off)
		local_irq_enable();

	if (storm->length)
		pass_time(storm);
	set_owner(storm, current);

	local_irq_disable();
	clock[3] = sched_clock();
	trace_contention_end(lock, 0);
	clock[4] = sched_clock();
	local_irq_enable();
	preempt_enable();

	reading = clock[1] - clock[0];
	end = clock[4] - clock[3] - reading;
	totals->count++;
	totals->time += clock[3] - clock[2];
	totals->begin += clock[2] - clock[1] - reading;
	totals->end += end;
	totals->end_max = max(totals->end_max, end);
	add_share(storm->by_path, storm->path, clock[3] - clock[2]);
	add_share(storm->by_holder, storm->holder, clock[3] - clock[2]);
}

static noinline void fast_path(struct storm *storm)
{
	slow_path(storm);
}

static noinline void lmt_fire_caller(struct storm *storm)
{
	fast_path(storm);
}

static void lmt_fire_one(struct storm *storm, unsigned int bit);

/* The callers of lmt_fire_caller() spell out the path's number, from its lowest bit. */
static __always_inline void descend(struct storm *storm, unsigned int bit,
				    void (*zero)(struct storm *storm, unsigned int bit))
{
	if (!bit)
		lmt_fire_caller(storm);
	else if (storm->path & bit)
		lmt_fire_one(storm, bit >> 1);
	else
		zero(storm, bit >> 1);
}

static noinline void lmt_fire_zero(struct storm *storm, unsigned int bit)
{
	descend(storm, bit, lmt_fire_zero);
}

static noinline void lmt_fire_one(struct storm *storm, unsigned int bit)
{
	descend(storm, bit, lmt_fire_zero);
}

/* With skew=1, each number is drawn half as often as the one before. */
static unsigned int draw(struct storm *storm, u16 random, unsigned int nr)
{
	return storm->command->skew ? min(nr - 1, 16U - fls(random)) : random * nr >> 16;
}

static noinline void fire(struct storm *storm, u64 length)
{
	const struct lmt_command *command = storm->command;
	u64 random = (u64)prandom_u32_state(&storm->random) * GOLDEN_RATIO_64;

	storm->path = draw(storm, random >> 48, command->paths);
	storm->holder = draw(storm, random >> 32, command->holders);
	storm->lock = command->mmap ? (void *)&current->mm->mmap_lock :
		      &storm->objects[(u16)(random >> 16) * command->locks >> 16]->spinlock;
	storm->length = command->skew ? length * (1 + 2 * storm->path) * (1 + storm->holder) : length;
	storm->fired++;
	descend(storm, BIT(LEVELS - 1), lmt_fire_zero);
	cond_resched();
}

/* Returns the time that it took. */
static u64 fire_for(struct storm *storm, long ms)
{
	const struct lmt_command *command = storm->command;
	u64 start = ktime_get_ns(), elapsed;
	struct totals kept;
	long i;

	storm->measured = (struct totals){};
	do {
		if (command->burst) {
			kept = storm->measured;
			for (i = 0; i < command->burst; i++)
				fire(storm, 0);
			storm->measured = kept;
		}
		for (i = 0; i < (command->hold_us ? 1 : 64); i++)
			fire(storm, command->hold_us * NSEC_PER_USEC);
		elapsed = ktime_get_ns() - start;
	} while (elapsed < ms * NSEC_PER_MSEC && !signal_pending(current));
	return elapsed;
}

static char *print_shares(char *text, const char *name, const struct share *shares)
{
	unsigned int i;

	for (i = 0; i < LMT_SHARES; i++)
		text += sprintf(text, " %s%u=%llu,%llu", name, i, shares[i].count, shares[i].time);
	return text;
}

static void run(struct storm *storm)
{
	const struct lmt_command *command = storm->command;
	struct totals *totals = &storm->measured;
	char *text = command->result;
	u64 elapsed;

	if (command->mmap)
		mmap_read_lock(current->mm);
	if (command->warm_up)
		fire_for(storm, min(command->ms, MAX_WARM_UP_MS));
	elapsed = fire_for(storm, command->ms);
	if (command->mmap)
		mmap_read_unlock(current->mm);

	text += sprintf(text, "count=%llu time=%llu begin=%llu end=%llu end_max=%llu elapsed=%llu fired=%llu",
			totals->count, totals->time, totals->begin, totals->end, totals->end_max,
			elapsed, storm->fired);
	text = print_shares(text, "path", storm->by_path);
	text = print_shares(text, "holder", storm->by_holder);
	sprintf(text, "\n");
}

static int lmt_fire_holder(void *unused)
{
	while (!kthread_should_stop())
		schedule_timeout_idle(60 * HZ);
	return 0;
}

static int prepare(struct storm *storm)
{
	struct task_struct *task;
	unsigned int i;

	prandom_seed_state(&storm->random, get_random_u64());
	for (i = 0; i < storm->command->locks; i++) {
		storm->objects[i] = kzalloc(sizeof(struct object), GFP_KERNEL);
		if (!storm->objects[i])
			return -ENOMEM;
	}
	for (i = 0; i < storm->command->holders; i++) {
		task = kthread_run(lmt_fire_holder, NULL, "holder%u", i);
		if (IS_ERR(task))
			return PTR_ERR(task);
		storm->holders[i] = task;
	}
	return 0;
}

int lmt_fire(const struct lmt_command *command)
{
	static const unsigned int flags[LMT_NR_KINDS] = {
		[LMT_SPINLOCK] = LCB_F_SPIN,
		[LMT_MUTEX] = LCB_F_MUTEX | LCB_F_SPIN,
		[LMT_RWSEM_WRITE] = LCB_F_WRITE,
	};
	struct storm *storm;
	unsigned int i;
	int err;

	if (!flags[command->kind] || (command->mmap && command->kind != LMT_RWSEM_WRITE) ||
	    (command->irqs_off && !in_range(command->hold_us, 0L, MAX_IRQS_OFF_US)) ||
	    !in_range(command->locks, 1L, MAX_LOCKS) || !in_range(command->paths, 1L, BIT(LEVELS)) ||
	    !in_range(command->holders, 1L, MAX_HOLDERS))
		return -EINVAL;
	storm = kvzalloc(sizeof(*storm), GFP_KERNEL);
	if (!storm)
		return -ENOMEM;
	storm->command = command;
	storm->flags = flags[command->kind];
	err = prepare(storm);
	if (!err)
		run(storm);

	for (i = 0; i < MAX_HOLDERS && storm->holders[i]; i++)
		kthread_stop(storm->holders[i]);
	/* A tool that has seen a wait open may still be reading its lock. */
	synchronize_rcu();
	for (i = 0; i < MAX_LOCKS && storm->objects[i]; i++)
		kfree(storm->objects[i]);
	kvfree(storm);
	return err;
}
