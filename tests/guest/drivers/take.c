// SPDX-License-Identifier: GPL-2.0
/* "take" and "blame": tasks that contend freely, and a record of who made whom wait. */
#include <linux/delay.h>
#include <linux/file.h>
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/tracepoint.h>
#include <net/sock.h>

#include "lmt.h"

#define NOBODY 3

static struct {
	raw_spinlock_t lock;
	unsigned int waiters, holders;
	u64 since, time[NOBODY + 1];
	u64 held;	/* waiter-time since the lock was last free */
} truth = { .lock = __RAW_SPIN_LOCK_UNLOCKED(truth.lock) };

static struct heap_mutex {
	struct mutex mutex;	/* protects nothing */
	unsigned int users;
} *heap_mutex;
static DEFINE_SPINLOCK(heap_lock);

static atomic_t holders, releases;
static DECLARE_WAIT_QUEUE_HEAD(released);

/* Of several holders, the last to leave has kept the waiters out all along. */
static void record(const struct lmt_command *command, int more_waiters, int more_holders, int site)
{
	unsigned long flags;
	u64 now;

	if (command->lock || command->heap)
		return;
	raw_spin_lock_irqsave(&truth.lock, flags);
	now = ktime_get_mono_fast_ns();
	*(truth.holders ? &truth.held : &truth.time[NOBODY]) += truth.waiters * (now - truth.since);
	truth.since = now;
	truth.waiters += command->unseen ? 0 : more_waiters;
	truth.holders += more_holders;
	if (!truth.holders) {
		truth.time[site] += truth.held;
		truth.held = 0;
	}
	raw_spin_unlock_irqrestore(&truth.lock, flags);
}

int lmt_blame(const struct lmt_command *command)
{
	record(command, 0, 0, NOBODY);
	raw_spin_lock_irq(&truth.lock);
	snprintf(command->result, LMT_RESULT, "a=%llu b=%llu c=%llu none=%llu\n", truth.time[0],
		 truth.time[1], truth.time[2], truth.time[NOBODY]);
	memset(truth.time, 0, sizeof(truth.time));
	raw_spin_unlock_irq(&truth.lock);
	return 0;
}

int lmt_holders(const struct lmt_command *command)
{
	lmt_report(command, atomic_read(&holders), 0);
	return 0;
}

int lmt_release(const struct lmt_command *command)
{
	atomic_inc(&releases);
	wake_up_all(&released);
	return 0;
}

int lmt_wake(const struct lmt_command *command)
{
	struct task_struct *task;

	rcu_read_lock();
	task = pid_task(find_vpid(command->pid), PIDTYPE_PID);
	if (task)
		wake_up_process(task);
	rcu_read_unlock();
	return task ? 0 : -ESRCH;
}

static __always_inline void hold(const struct lmt_command *command)
{
	bool busy = command->busy || !lmt_kind_may_sleep_holding(command->kind);
	int seen = atomic_read(&releases);

	if (command->hold_us >= 0) {
		if (busy)
			lmt_spin_us(command->hold_us);
		else if (command->hold_us)
			usleep_range(command->hold_us, command->hold_us);
		return;
	}
	atomic_inc(&holders);
	if (command->blocked)
		wait_event(released, atomic_read(&releases) != seen);
	else if (!busy)
		wait_event_interruptible(released, atomic_read(&releases) != seen);
	while (atomic_read(&releases) == seen && !signal_pending(current)) {
		if (command->armed)
			__set_current_state(TASK_INTERRUPTIBLE);
		if (command->yield)
			cond_resched();
		cpu_relax();
	}
	__set_current_state(TASK_RUNNING);
	atomic_dec(&holders);
}

static struct socket *socket;

noinline int lmt_socket(const struct lmt_command *command)
{
	lock_sock(socket->sk);
	hold(command);
	release_sock(socket->sk);
	return 0;
}

int lmt_socket_init(void)
{
	return sock_create_kern(&init_net, AF_INET, SOCK_STREAM, 0, &socket);
}

void lmt_socket_uninit(void)
{
	sock_release(socket);
}

static noinline void lmt_site_inner(const struct lmt_command *command)
{
	enum lmt_kind kind = command->then_read ? LMT_RWSEM_READ : command->kind;
	void *lock = lmt_lock_of(&lmt_locks[command->then], kind);
	bool own_mutex = kind == LMT_MUTEX && command->then == command->lock;

	/* Once woken, a task that waits for its own mutex "gets" it, yet holds it only once. */
	if (!lmt_lock(kind, lock, true) && !own_mutex)
		lmt_unlock(kind, lock);
}

static noinline void lmt_site_tail(const struct lmt_command *command)
{
	fsleep(command->tail_us);
}

/* As raw_spin_lock() does when it finds that another CPU is waiting already. */
static __always_inline int lock_slowly(raw_spinlock_t *lock)
{
	preempt_disable();
	spin_acquire(&lock->dep_map, 0, 0, _THIS_IP_);
	queued_spin_lock_slowpath(&lock->raw_lock, _Q_PENDING_VAL | _Q_LOCKED_VAL);
#ifdef CONFIG_DEBUG_SPINLOCK
	lock->owner_cpu = smp_processor_id();
	lock->owner = current;
#endif
	return 0;
}

/* Stands for an interrupt that comes between the tracepoint and the queue. */
static void be_late(void *task, void *lock, unsigned int flags)
{
	if (task == current && lock == &lmt_locks[0].raw_spinlock)
		while (!atomic_read(&holders) && !signal_pending(current))
			cpu_relax();
}

static void find_contention_begin(struct tracepoint *tracepoint, void *found)
{
	if (!strcmp(tracepoint->name, "contention_begin"))
		*(struct tracepoint **)found = tracepoint;
}

/* Returns how long it took to get the lock. */
static __always_inline u64 take_once(const struct lmt_command *command, void *lock, int site)
{
	u64 start, time;
	int err;

	if (command->pretend) {
		hold(command);
		barrier_data(lock);
		return 0;
	}
	if (command->before && command->then >= 0)
		lmt_site_inner(command);
	if (command->irqs_off)
		local_irq_disable();
	if (command->bh)
		local_bh_disable();
	record(command, 1, 0, site);
	start = ktime_get_mono_fast_ns();
	err = command->slow ? lock_slowly(lock) : lmt_lock(command->kind, lock, true);
	time = ktime_get_mono_fast_ns() - start;
	record(command, -1, !err, site);
	if (!err) {
		hold(command);
		if (command->tail_us)
			lmt_site_tail(command);
		if (command->then >= 0)
			lmt_site_inner(command);
		record(command, 0, -1, site);
		if (!command->leak)
			lmt_unlock(command->kind, lock);
	}
	if (command->bh)
		local_bh_enable();
	if (command->irqs_off)
		local_irq_enable();
	return time;
}

static noinline u64 lmt_site_a(const struct lmt_command *command, void *lock)
{
	return take_once(command, lock, 0);
}

static noinline u64 lmt_site_b(const struct lmt_command *command, void *lock)
{
	return take_once(command, lock, 1);
}

static noinline u64 lmt_site_c(const struct lmt_command *command, void *lock)
{
	return take_once(command, lock, 2);
}

/* Shares the current mutex with at most one other task, so that each is soon freed. */
static struct heap_mutex *get_heap_mutex(void)
{
	struct heap_mutex *fresh = kmalloc(sizeof(*fresh), GFP_KERNEL | __GFP_NOFAIL), *ours;

	mutex_init(&fresh->mutex);
	fresh->users = 0;
	spin_lock(&heap_lock);
	ours = heap_mutex ?: fresh;
	heap_mutex = ours == fresh ? fresh : NULL;
	ours->users++;
	spin_unlock(&heap_lock);
	if (ours != fresh)
		kfree(fresh);
	return ours;
}

static void put_heap_mutex(struct heap_mutex *ours)
{
	bool last;

	spin_lock(&heap_lock);
	last = !--ours->users;
	if (last && heap_mutex == ours)
		heap_mutex = NULL;
	spin_unlock(&heap_lock);
	if (last)
		kfree(ours);
}

static void *choose_lock(const struct lmt_command *command, struct file *file)
{
	if (file)
		return &file_inode(file)->i_rwsem;
	if (command->address)
		return (void *)command->address;
	if (command->mmap)
		return &current->mm->mmap_lock;
	if (command->heap)
		return get_heap_mutex();
	return lmt_lock_of(&lmt_locks[command->lock], command->kind);
}

int lmt_take(const struct lmt_command *command)
{
	struct tracepoint *begin = NULL;
	struct file *file;
	u64 time = 0;
	long round;

	if ((command->heap && command->kind != LMT_MUTEX) ||
	    (command->address && command->kind != LMT_MUTEX && command->kind != LMT_RT_MUTEX) ||
	    ((command->mmap || command->fd) && command->kind != LMT_RWSEM_READ &&
	     command->kind != LMT_RWSEM_WRITE) ||
	    (command->bh && !lmt_kind_spins(command->kind)) ||
	    ((command->irqs_off || command->slow) && command->kind != LMT_RAW_SPINLOCK))
		return -EINVAL;

	file = command->fd ? fget(command->fd) : NULL;
	if (command->fd && !file)
		return -EBADF;
	if (command->late) {
		for_each_kernel_tracepoint(find_contention_begin, &begin);
		/* The lowest priority runs after lockmod's probe. */
		WARN_ON(tracepoint_probe_register_prio(begin, be_late, current, 0));
	}
	for (round = 0; round != command->rounds && !signal_pending(current); round++) {
		void *lock = choose_lock(command, file);

		if (command->site == 'a')
			time += lmt_site_a(command, lock);
		else if (command->site == 'b')
			time += lmt_site_b(command, lock);
		else
			time += lmt_site_c(command, lock);
		if (command->heap)
			put_heap_mutex(lock);
		if (command->gap_us)
			usleep_range(command->gap_us, command->gap_us);
		cond_resched();
	}
	if (begin) {
		tracepoint_probe_unregister(begin, be_late, current);
		tracepoint_synchronize_unregister();
	}
	if (file)
		fput(file);
	lmt_report(command, round, time);
	return 0;
}
