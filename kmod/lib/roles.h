/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LM_ROLES_H
#define LM_ROLES_H

#include <linux/bits.h>

/* The functions that the module must know when it sees them. */
enum lm_role {
	LM_ROLE_NONE,
	LM_ROLE_TRAMPOLINE,	/* a tracer's, in place of a return address */
	LM_ROLE_SCHEDULES,	/* it lies between a sleep's cause and the context switch */
	LM_ROLE_BLOCKS,		/* its interruptible sleep is a wait for another task */
	LM_ROLE_IDLES,		/* a task in it waits for work, and holds nothing */
	LM_ROLE_SLEEPS_TIMED,	/* poll(), select() and epoll_wait() idle in it */
	LM_ROLE_WORKER,		/* a workqueue's loop, which sleeps only when it is idle */
	LM_ROLE_SYSCALL,	/* the entry code calls it for each system call */
	LM_ROLE_TICK,		/* the function of the scheduler's timer */
	LM_ROLE_SPINS,		/* for a spinlock */
	LM_ROLE_SPINS_READING,	/* for an rwlock */
	LM_ROLE_SPINS_ON_OWNER,	/* for an rwsem or a mutex */
	LM_ROLE_WAKES_PAGE,	/* the function of a struct wait_page_queue */
	LM_ROLE_WORK_BARRIER,	/* that of the item that flush_work() queues */
	LM_ROLE_OVER_HIGH,	/* it throttles a task whose cgroup is over memory.high */
	/* These wake a lock's waiters: */
	LM_ROLE_UP,		/* as a semaphore or a percpu rwsem is let go */
	LM_ROLE_UP_READ,	/* as a reader leaves */
	LM_ROLE_UP_WRITE,	/* as a writer does */
	LM_ROLE_RWSEM_WAKE,	/* for either, which may have left no frame */
	LM_ROLE_TRIES_PERCPU,	/* its writer, as a reader fails to get in */
	LM_ROLE_WAITS,		/* plus a lock type: it sleeps for such a lock */
};

/* Beside a role: the function lies between a probe and the lock's caller. */
#define LM_FUNCTION_LOCKS	BIT(7)

/* Any context. The facts of a function are its role and that flag. */
unsigned int lm_facts_in_image(const char *name);
unsigned int lm_facts_in_module(const char *name);

#endif
