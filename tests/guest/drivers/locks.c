// SPDX-License-Identifier: GPL-2.0
/* The locks that tests fight over. */
#include "lmt.h"

const char *const lmt_kind_names[LMT_NR_KINDS] = {
	"mutex", "rwsem-read", "rwsem-write", "semaphore", "percpu-read", "percpu-write",
	"rt-mutex", "spinlock", "rwlock-read", "rwlock-write", "raw-spinlock",
};

struct lmt_locks lmt_locks[LMT_LOCKS];

#ifdef CONFIG_LOCKDEP
#define hide_from_lockdep(lock) lockdep_set_notrack_class(lock)
#else
#define hide_from_lockdep(lock) ((void)(lock))
#endif

/* Tests deadlock and leak these on purpose, so lockdep must not look at them. */
static void init_owned_locks(struct lmt_locks *locks)
{
	mutex_init(&locks->mutex);
	init_rwsem(&locks->rwsem);
	rt_mutex_init(&locks->rt_mutex);
	hide_from_lockdep(&locks->mutex);
	hide_from_lockdep(&locks->rwsem);
	hide_from_lockdep(&locks->rt_mutex);
}

int lmt_reset(const struct lmt_command *command)
{
	init_owned_locks(&lmt_locks[command->lock]);
	return 0;
}

int lmt_forget(const struct lmt_command *command)
{
#ifndef CONFIG_PREEMPT_RT
	/* The low bits are flags. */
	atomic_long_and(7, &lmt_locks[command->lock].mutex.owner);
#endif
	return 0;
}

void lmt_locks_uninit(void)
{
	unsigned int i;

	for (i = 0; i < LMT_LOCKS; i++)
		percpu_free_rwsem(&lmt_locks[i].percpu);
}

int lmt_locks_init(void)
{
	struct lmt_locks *locks;

	for (locks = lmt_locks; locks < lmt_locks + LMT_LOCKS; locks++) {
		init_owned_locks(locks);
		sema_init(&locks->semaphore, 1);
		spin_lock_init(&locks->spinlock);
		rwlock_init(&locks->rwlock);
		raw_spin_lock_init(&locks->raw_spinlock);
		/* Tests nest these, and those of a kind have one class. */
		hide_from_lockdep(&locks->rwlock);
		hide_from_lockdep(&locks->raw_spinlock);
		if (percpu_init_rwsem(&locks->percpu)) {
			lmt_locks_uninit();
			return -ENOMEM;
		}
	}
	return 0;
}
