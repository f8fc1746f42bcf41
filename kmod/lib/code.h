/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LM_CODE_H
#define LM_CODE_H

#include <linux/bits.h>
#include <linux/hash.h>
#include <linux/limits.h>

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
#define LM_ROLE_BITS		11

/* An address above those facts, in one word. */
extern unsigned long lm_roles[BIT(LM_ROLE_BITS)];

unsigned int lm_function_look_up(unsigned long address);

/* These three run in any context. For a return address, ask about the byte before. */
static __always_inline unsigned int lm_function_facts(unsigned long address)
{
	unsigned long facts = READ_ONCE(lm_roles[hash_long(address, LM_ROLE_BITS)]) ^
			      address << BITS_PER_BYTE;

	return likely(facts <= U8_MAX) ? facts : lm_function_look_up(address);
}

static inline unsigned int lm_function_role(unsigned long address)
{
	return lm_function_facts(address) & ~LM_FUNCTION_LOCKS;
}

static __always_inline bool lm_function_locks(unsigned long address)
{
	return lm_function_facts(address) & LM_FUNCTION_LOCKS;
}

unsigned int lm_interrupted_role(unsigned long ip);
struct module *lm_module_at(unsigned long address);
void lm_sprint_symbol(char *text, unsigned long address);
bool lm_name_is_among(const char *const *list, const char *name);
u64 lm_address_id(unsigned long address);

void lm_code_change(struct module *mod, bool coming);
void lm_code_init(void);

#endif
