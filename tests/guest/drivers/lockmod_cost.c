// SPDX-License-Identifier: GPL-2.0
/*
 * Times the two tracepoints, whatever is attached to them. Under QEMU's -icount, a
 * nanosecond is an instruction.
 *
 * Reading the parameter spinlock, mutex or held_mutex fires events from 16 call paths,
 * each about as deep as a real one, and gives the mean cost of the begin and the end.
 * held_mutex has an owner, which a tool may look at.
 */
#include <linux/module.h>
#include <linux/sched/clock.h>
#include <trace/events/lock.h>

#define LEVELS	4
#define PATHS	BIT(LEVELS)
#define WARM_UP	1024
#define EVENTS	16384

enum kind { SPINLOCK, MUTEX, HELD_MUTEX };

struct trial {
	enum kind kind;
	unsigned int path;
	s64 begin, end;
};

static struct {
	raw_spinlock_t spinlock;
	struct mutex mutex;	/* protects nothing */
} locks[PATHS];

static noinline void fire(struct trial *trial)
{
	bool spin = trial->kind == SPINLOCK;
	void *lock = spin ? (void *)&locks[trial->path].spinlock : &locks[trial->path].mutex;
	u64 clock[4];

	preempt_disable();
	clock[0] = sched_clock();
	clock[1] = sched_clock();
	trace_contention_begin(lock, spin ? LCB_F_SPIN : LCB_F_MUTEX);
	clock[2] = sched_clock();
	trace_contention_end(lock, 0);
	clock[3] = sched_clock();
	preempt_enable();

	/* The first interval is the cost of the clock itself. */
	trial->begin += clock[2] - 2 * clock[1] + clock[0];
	trial->end += clock[3] - clock[2] - clock[1] + clock[0];
}

/* Each level leaves one of two return addresses on the stack. */
static noinline void descend(struct trial *trial, unsigned int level)
{
	if (level == LEVELS) {
		fire(trial);
	} else if (trial->path & BIT(level)) {
		descend(trial, level + 1);
		asm volatile("nop");
	} else {
		descend(trial, level + 1);
	}
}

static void run(struct trial *trial, unsigned int events)
{
	struct task_struct *owner = rcu_access_pointer(current->real_parent);

	while (events--) {
		struct mutex *mutex = &locks[events % PATHS].mutex;

		trial->path = events % PATHS;
		/* Any live task will do as the owner, as long as it is not the waiter. */
		atomic_long_set(&mutex->owner,
				trial->kind == HELD_MUTEX ? (long)owner : 0);
		descend(trial, 0);
		cond_resched();
	}
}

static int measure(char *text, const struct kernel_param *param)
{
	struct trial trial = { .kind = (long)param->arg };

	run(&trial, WARM_UP);
	trial.begin = 0;
	trial.end = 0;
	run(&trial, EVENTS);
	return sysfs_emit(text, "begin=%lld end=%lld events=%u\n", trial.begin / EVENTS,
			  trial.end / EVENTS, WARM_UP + EVENTS);
}

static const struct kernel_param_ops measure_ops = { .get = measure };
module_param_cb(spinlock, &measure_ops, (void *)SPINLOCK, 0400);
module_param_cb(mutex, &measure_ops, (void *)MUTEX, 0400);
module_param_cb(held_mutex, &measure_ops, (void *)HELD_MUTEX, 0400);

MODULE_DESCRIPTION("Measures the cost of a contention event for lockmod's benchmarks");
MODULE_LICENSE("GPL");
