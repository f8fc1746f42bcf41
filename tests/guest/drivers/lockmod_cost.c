// SPDX-License-Identifier: GPL-2.0
/*
 * Times the two tracepoints, whatever is attached to them. Under QEMU's -icount, a
 * nanosecond is an instruction.
 *
 * Reading a parameter fires events from 16 call paths, each about as deep as a real one, and
 * gives the mean cost of the begin and the end. held_mutex and rwsem have an owner, which a
 * tool may look at. Each path has its own lock, except with mmap_lock: that is the caller's,
 * which it holds for reading, and is part of an object that a tool may name.
 */
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/pid_namespace.h>
#include <linux/sched/clock.h>
#include <trace/events/lock.h>

#define LEVELS	4
#define PATHS	BIT(LEVELS)
#define WARM_UP	1024
#define EVENTS	16384

enum kind { SPINLOCK, MUTEX, HELD_MUTEX, RWSEM, MMAP_LOCK };

struct trial {
	enum kind kind;
	unsigned int path, flags;
	void *lock;
	s64 begin, end;
};

static struct {
	raw_spinlock_t spinlock;
	struct mutex mutex;	/* protects nothing */
	struct rw_semaphore rwsem;
} locks[PATHS];

static noinline void fire(struct trial *trial)
{
	unsigned int flags = trial->flags;
	void *lock = trial->lock;
	u64 clock[4];

	preempt_disable();
	clock[0] = sched_clock();
	clock[1] = sched_clock();
	trace_contention_begin(lock, flags);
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

static void choose_lock(struct trial *trial)
{
	typeof(&locks[0]) ours = &locks[trial->path];
	long owner;

	/* kthreadd never exits, and unlike an idle process it could be holding a lock. */
	rcu_read_lock();
	owner = (long)pid_task(find_pid_ns(2, &init_pid_ns), PIDTYPE_PID);
	rcu_read_unlock();

	switch (trial->kind) {
	case SPINLOCK:
		trial->lock = &ours->spinlock;
		trial->flags = LCB_F_SPIN;
		break;
	case MUTEX:
	case HELD_MUTEX:
		atomic_long_set(&ours->mutex.owner, trial->kind == HELD_MUTEX ? owner : 0);
		trial->lock = &ours->mutex;
		trial->flags = LCB_F_MUTEX;
		break;
	case RWSEM:
		/* A writer has it. */
		atomic_long_set(&ours->rwsem.count, 1);
		atomic_long_set(&ours->rwsem.owner, owner);
		trial->lock = &ours->rwsem;
		trial->flags = LCB_F_WRITE;
		break;
	case MMAP_LOCK:
		trial->lock = &current->mm->mmap_lock;
		trial->flags = LCB_F_WRITE;
		break;
	}
}

static void run(struct trial *trial, unsigned int events)
{
	while (events--) {
		trial->path = events % PATHS;
		choose_lock(trial);
		descend(trial, 0);
		cond_resched();
	}
}

static int measure(char *text, const struct kernel_param *param)
{
	struct trial trial = { .kind = (long)param->arg };

	mmap_read_lock(current->mm);
	run(&trial, WARM_UP);
	trial.begin = 0;
	trial.end = 0;
	run(&trial, EVENTS);
	mmap_read_unlock(current->mm);
	return sysfs_emit(text, "begin=%lld end=%lld events=%u\n", trial.begin / EVENTS,
			  trial.end / EVENTS, WARM_UP + EVENTS);
}

static const struct kernel_param_ops measure_ops = { .get = measure };
module_param_cb(spinlock, &measure_ops, (void *)SPINLOCK, 0400);
module_param_cb(mutex, &measure_ops, (void *)MUTEX, 0400);
module_param_cb(held_mutex, &measure_ops, (void *)HELD_MUTEX, 0400);
module_param_cb(rwsem, &measure_ops, (void *)RWSEM, 0400);
module_param_cb(mmap_lock, &measure_ops, (void *)MMAP_LOCK, 0400);

MODULE_DESCRIPTION("Measures the cost of a contention event for lockmod's benchmarks");
MODULE_LICENSE("GPL");
