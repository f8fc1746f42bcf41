/* SPDX-License-Identifier: GPL-2.0 */
/*
 * lockmod_test makes contention on real locks, and measures the true answer without
 * the tracepoints. A line written to /dev/lockmod_test runs in the writing task, and
 * reading the same descriptor afterwards gives its result as "name=value ...".
 *
 * pair KIND [rounds=1] [hold_us=0] [lock=0]
 *	The writer waits once a round, in lmt_pair_wait(), behind a kernel thread in
 *	lmt_pair_hold(). The hold starts once the writer is really waiting. Spinning
 *	kinds need three CPUs. Gives count and time. With the kind spinlock, siglock=1
 *	takes the writer's siglock instead, and zone=1 the lock of a memory zone.
 *	With raw-spinlock, mmap=1 takes the one inside the writer's mmap_lock.
 *
 * take KIND [site=a|b|c] [rounds=1] [hold_us=0] [busy=1] [gap_us=0] [lock=0] ...
 *	Takes the lock in lmt_site_a(), _b() or _c(), and holds it there, asleep or
 *	busy. rounds=-1 and hold_us=-1 last until a signal; waits are killable where
 *	the kind allows. Gives count and time. Further options:
 *	then=N		after hold_us, also takes lock N, in lmt_site_inner()
 *	then_read=1	takes that lock's rwsem, for reading, whatever the kind
 *	before=1	also takes and drops that lock before anything else
 *	yield=1		a busy hold of hold_us=-1 lets the scheduler in
 *	armed=1		such a hold sets its state as if to sleep, and never does
 *	tail_us=N	after hold_us, holds on for so long in lmt_site_tail()
 *	address=0xX	takes the kernel's mutex or rt-mutex at that address instead
 *	mmap=1		takes the writer's mmap_lock instead
 *	fd=N		takes the i_rwsem of that file instead
 *	blocked=1	a hold of hold_us=-1 is an uninterruptible sleep, which only "release" ends
 *	irqs_off=1	holds a raw spinlock with interrupts off
 *	heap=1		takes a shared mutex that is freed when its last user leaves
 *	unseen=1	leaves its own waits out of "blame"
 *	bh=1		takes and holds a spinning lock with softirqs off, as a softirq does
 *	slow=1		enters a raw spinlock's queue at once, and so is traced with no rival
 *	late=1		once traced, stays out of the queue until a task is in a hold of hold_us=-1
 *	pretend=1	does not take the lock, but has its address at hand throughout the hold
 *	leak=1		returns with the lock held; "reset" makes it usable again
 *
 * forget [lock=0]
 *	Frees the mutex and wakes nobody.
 *
 * wake pid=N
 *	Wakes that task for no reason, as anything in the kernel may.
 *
 * socket [hold_us=0]
 *	Holds the lock of one TCP socket, in lmt_socket().
 *
 * rally [first=1] [rounds=1] [hold_us=0]
 *	Two writers, one with first=1, wake each other in turn from lmt_return(), each after
 *	being busy for hold_us. Gives count and time: the writer's sleeps, in lmt_rally().
 *
 * flush [first=0] [hold_us=0] [gap_us=0]
 *	Until a signal, queues lmt_work() on the CPU "first" and flushes it. With hold_us=-1,
 *	the item lasts until the writer is killed.
 *
 * holders
 *	Gives count: the tasks that are in a hold of hold_us=-1.
 *
 * release
 *	Ends those holds.
 *
 * blame
 *	Gives a, b, c and none: the waiter-time of "take" on lock 0, by the site that
 *	held it, or was the last reader to let it go. Reading starts the count again.
 *
 * poke [rounds=1] [locks=1] [paths=1] [first=0] [hold_us=0]
 *	Gives up on an unavailable semaphore once a round, in lmt_poke(): one real wait
 *	each, at little cost. Goes round so many distinct locks and call paths, from
 *	number "first". Gives count and time.
 *
 * fire spinlock|mutex|rwsem-write [ms=0] [holders=1] [paths=1] [locks=1] [hold_us=0] ...
 *	Fires the tracepoints for so long, back to back, as if lmt_fire_caller() waited. Each
 *	wait draws its lock, its call path, and the kernel thread "holderN" that owns the lock.
 *	Gives count and time; the time spent in the probes as begin, end and end_max; elapsed;
 *	fired, which includes the waits that are left out of those; and COUNT,TIME for each of
 *	path0 to path3 and holder0 to holder3. Not on 6.1 or PREEMPT_RT. Further options:
 *	mmap=1		waits for the writer's mmap_lock, which a reader holds
 *	warm_up=1	starts with up to 100 ms more, which are left out
 *	burst=N		before each wait, fires so many of no length, which are left out
 *	irqs_off=1	keeps interrupts out of the waits, if hold_us is under 10
 *	skew=1		later paths and holders are rarer, and their waits longer
 *
 * crowd [waiters=0] [locks=1]
 *	Until a signal, kernel threads hold so many mutexes, and so many more wait for them.
 *
 * latency [ms=0]
 *	Runs a timer on this CPU every 5 us, for so long or until a signal. Gives count, the
 *	longest time by which it was late, and as "at" the stack that it then interrupted.
 *
 * irqs [rounds=1] [hold_us=0] [gap_us=0] [elsewhere=1]
 *	All CPUs at once fight over spinlocks in lmt_in_hardirq(), lmt_in_softirq()
 *	and, on x86, lmt_in_nmi(). elsewhere=1 spares the writer's CPU, and sends no NMI.
 *
 * A poll() of the device runs "take mutex hold_us=-1".
 *
 * KIND is one of lmt_kind_names[]. The locks are lmt_locks[0] to [7].
 */
#ifndef LMT_H
#define LMT_H

#include <linux/mutex.h>
#include <linux/percpu-rwsem.h>
#include <linux/rtmutex.h>
#include <linux/rwsem.h>
#include <linux/semaphore.h>
#include <linux/spinlock.h>

#define LMT_LOCKS	8
#define LMT_SHARES	4
#define LMT_RESULT	768

enum lmt_kind {
	LMT_MUTEX,
	LMT_RWSEM_READ,
	LMT_RWSEM_WRITE,
	LMT_SEMAPHORE,
	LMT_PERCPU_READ,
	LMT_PERCPU_WRITE,
	LMT_RT_MUTEX,
	LMT_SPINLOCK,		/* these three sleep on PREEMPT_RT */
	LMT_RWLOCK_READ,
	LMT_RWLOCK_WRITE,
	LMT_RAW_SPINLOCK,
	LMT_NR_KINDS
};

struct lmt_locks {
	struct mutex mutex;		/* these protect nothing */
	struct rw_semaphore rwsem;
	struct semaphore semaphore;
	struct percpu_rw_semaphore percpu;
	struct rt_mutex rt_mutex;
	spinlock_t spinlock;		/* nor does this */
	rwlock_t rwlock;
	raw_spinlock_t raw_spinlock;
};

struct lmt_command {
	enum lmt_kind kind;
	char site;
	long rounds, hold_us, tail_us, gap_us, lock, then, locks, paths, first;
	long busy, mmap, irqs_off, heap, unseen, leak, siglock, zone, elsewhere, yield, fd, blocked;
	long armed, pid, then_read, before, bh, slow, late, pretend;
	long holders, waiters, ms, burst, skew, warm_up;
	unsigned long address;
	char *result;
};

extern const char *const lmt_kind_names[LMT_NR_KINDS];
extern struct lmt_locks lmt_locks[LMT_LOCKS];

static inline bool lmt_kind_spins(enum lmt_kind kind)
{
	return kind >= (IS_ENABLED(CONFIG_PREEMPT_RT) ? LMT_RAW_SPINLOCK : LMT_SPINLOCK);
}

static inline bool lmt_kind_may_sleep_holding(enum lmt_kind kind)
{
	return kind < LMT_SPINLOCK;
}

/*
 * The lock of @kind in @locks. These are inlined, so that the function that uses them is
 * the one that takes the lock; sparse cannot follow the switch.
 */
static inline void *lmt_lock_of(struct lmt_locks *locks, enum lmt_kind kind)
{
	void *const all[LMT_NR_KINDS] = {
		&locks->mutex, &locks->rwsem, &locks->rwsem, &locks->semaphore, &locks->percpu,
		&locks->percpu, &locks->rt_mutex, &locks->spinlock, &locks->rwlock, &locks->rwlock,
		&locks->raw_spinlock,
	};

	return all[kind];
}

#ifdef __CHECKER__
int lmt_lock(enum lmt_kind kind, void *lock, bool killable);
void lmt_unlock(enum lmt_kind kind, void *lock);
#else
static __always_inline int lmt_lock(enum lmt_kind kind, void *lock, bool killable)
{
	switch (kind) {
	case LMT_MUTEX:
		if (killable)
			return mutex_lock_killable(lock);
		mutex_lock(lock);
		break;
	case LMT_RWSEM_READ:
		if (killable)
			return down_read_killable(lock);
		down_read(lock);
		break;
	case LMT_RWSEM_WRITE:
		if (killable)
			return down_write_killable(lock);
		down_write(lock);
		break;
	case LMT_SEMAPHORE:
		if (killable)
			return down_killable(lock);
		down(lock);
		break;
	case LMT_PERCPU_READ:
		percpu_down_read(lock);
		break;
	case LMT_PERCPU_WRITE:
		percpu_down_write(lock);
		break;
	case LMT_RT_MUTEX:
		if (killable)
			return rt_mutex_lock_interruptible(lock);
		rt_mutex_lock(lock);
		break;
	case LMT_SPINLOCK:
		spin_lock(lock);
		break;
	case LMT_RWLOCK_READ:
		read_lock((rwlock_t *)lock);
		break;
	case LMT_RWLOCK_WRITE:
		write_lock((rwlock_t *)lock);
		break;
	default:
		raw_spin_lock((raw_spinlock_t *)lock);
	}
	return 0;
}

static __always_inline void lmt_unlock(enum lmt_kind kind, void *lock)
{
	switch (kind) {
	case LMT_MUTEX:
		mutex_unlock(lock);
		break;
	case LMT_RWSEM_READ:
		up_read(lock);
		break;
	case LMT_RWSEM_WRITE:
		up_write(lock);
		break;
	case LMT_SEMAPHORE:
		up(lock);
		break;
	case LMT_PERCPU_READ:
		percpu_up_read(lock);
		break;
	case LMT_PERCPU_WRITE:
		percpu_up_write(lock);
		break;
	case LMT_RT_MUTEX:
		rt_mutex_unlock(lock);
		break;
	case LMT_SPINLOCK:
		spin_unlock(lock);
		break;
	case LMT_RWLOCK_READ:
		read_unlock((rwlock_t *)lock);
		break;
	case LMT_RWLOCK_WRITE:
		write_unlock((rwlock_t *)lock);
		break;
	default:
		raw_spin_unlock((raw_spinlock_t *)lock);
	}
}
#endif

/* By the clock, since a delay loop runs long on a virtual CPU. */
static __always_inline void lmt_spin_us(long us)
{
	u64 end = ktime_get_mono_fast_ns() + us * NSEC_PER_USEC;

	while (ktime_get_mono_fast_ns() < end)
		cpu_relax();
}

void lmt_report(const struct lmt_command *command, u64 count, u64 time);

int lmt_pair(const struct lmt_command *command);
int lmt_take(const struct lmt_command *command);
int lmt_rally(const struct lmt_command *command);
int lmt_flush(const struct lmt_command *command);
int lmt_socket(const struct lmt_command *command);
int lmt_holders(const struct lmt_command *command);
int lmt_release(const struct lmt_command *command);
int lmt_blame(const struct lmt_command *command);
int lmt_pokes(const struct lmt_command *command);
int lmt_fire(const struct lmt_command *command);
int lmt_crowd(const struct lmt_command *command);
int lmt_latency(const struct lmt_command *command);
int lmt_irqs(const struct lmt_command *command);
int lmt_forget(const struct lmt_command *command);
int lmt_wake(const struct lmt_command *command);
int lmt_reset(const struct lmt_command *command);

int lmt_locks_init(void);
void lmt_locks_uninit(void);
int lmt_socket_init(void);
void lmt_socket_uninit(void);
int lmt_poke_init(void);
void lmt_poke_uninit(void);
int lmt_irqs_init(void);
void lmt_irqs_uninit(void);

#endif
