/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LM_CODE_H
#define LM_CODE_H

#include <linux/types.h>

struct module;

/* Goes up, under lm_mutex, before any address changes its meaning. */
extern unsigned long lm_code_generation;

/* The functions of the kernel's image that the module must know when it sees them. */
enum lm_role {
	LM_ROLE_NONE,
	LM_ROLE_TRAMPOLINE,	/* a tracer's, in place of a return address */
	LM_ROLE_IDLES,		/* a task in it waits for work, and holds nothing */
	LM_ROLE_SLEEPS_TIMED,	/* poll(), select() and epoll_wait() idle in it */
	LM_ROLE_WORKER,		/* a workqueue's loop, which sleeps only when it is idle */
	LM_ROLE_SYSCALL,	/* the entry code calls it for each system call */
	LM_ROLE_TICK,		/* the function of the scheduler's timer */
	LM_ROLE_SPINS,		/* for a spinlock */
	LM_ROLE_SPINS_READING,	/* for an rwlock */
	LM_ROLE_SPINS_ON_OWNER,	/* for an rwsem or a mutex */
	/* These wake a lock's waiters: */
	LM_ROLE_UP,		/* as a semaphore or a percpu rwsem is let go */
	LM_ROLE_UP_READ,	/* as a reader leaves */
	LM_ROLE_UP_WRITE,	/* as a writer does */
	LM_ROLE_RWSEM_WAKE,	/* for either, which may have left no frame */
	LM_ROLE_TRIES_PERCPU,	/* its writer, as a reader fails to get in */
	LM_ROLE_WAITS,		/* plus a lock type: it sleeps for such a lock */
};

unsigned int lm_function_role(unsigned long address);
struct module *lm_module_at(unsigned long address);
void lm_sprint_symbol(char *text, unsigned long address);
u64 lm_address_id(unsigned long address);

void lm_code_init(void);

#endif
