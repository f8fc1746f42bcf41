// SPDX-License-Identifier: GPL-2.0
/*
 * Who holds a lock. The flags of an event do not prove what is behind its pointer,
 * and an owner may have exited with the lock held, so nothing here can fault.
 */
#include <linux/percpu-rwsem.h>

#include "compat.h"
#include "lib/owner.h"
#include "lib/peek.h"
#include "lib/stack.h"
#include "lib/task.h"

#define RT_MUTEX_QUEUE offsetof(struct rt_mutex_base, waiters.rb_leftmost)

static enum lockmod_reason confirm(unsigned long address, struct task_struct **owner)
{
	struct task_struct *task = (void *)address;

	if (!task)
		return LOCKMOD_REASON_HANDOVER;
	if (!lm_task_alive(task))
		return lm_task_leaving(task) ? LOCKMOD_REASON_HANDOVER : LOCKMOD_REASON_UNKNOWN;
	*owner = task;
	return LOCKMOD_REASON_TASK;
}

static enum lockmod_reason owner_of_mutex(unsigned long lock, struct task_struct **owner)
{
	unsigned long word;

	if (!lm_reread_word(&word, lock + LM_MUTEX_OWNER))
		return LOCKMOD_REASON_UNKNOWN;
	return confirm(lm_mutex_holder(word), owner);
}

/* Readers leave their name behind, so the owner counts only while a writer has the lock. */
static enum lockmod_reason owner_of_rwsem(unsigned long lock, struct task_struct **owner)
{
	unsigned long count, word;

	if (!lm_reread_word(&count, lock + LM_RWSEM_COUNT) ||
	    !lm_reread_word(&word, lock + LM_RWSEM_OWNER))
		return LOCKMOD_REASON_UNKNOWN;
	if (!(count & LM_RWSEM_WRITER))
		return count & LM_RWSEM_READERS ? LOCKMOD_REASON_READERS : LOCKMOD_REASON_HANDOVER;
	return word & LM_RWSEM_OWNER_FLAGS ? LOCKMOD_REASON_HANDOVER : confirm(word, owner);
}

static enum lockmod_reason owner_of_rt(unsigned long lock, struct task_struct **owner)
{
	unsigned long word;

	if (!lm_reread_word(&word, lock + offsetof(struct rt_mutex_base, owner)))
		return LOCKMOD_REASON_UNKNOWN;
	return confirm(word & ~LM_RT_MUTEX_FLAGS, owner);
}

enum lockmod_reason lm_owner_find(unsigned int type, unsigned long lock,
				  struct task_struct **owner)
{
	*owner = NULL;
	switch (type) {
	case LOCKMOD_TYPE_MUTEX:
		return owner_of_mutex(lock, owner);
	case LOCKMOD_TYPE_RWSEM_READ:
	case LOCKMOD_TYPE_RWSEM_WRITE:
		return owner_of_rwsem(lock, owner);
	case LOCKMOD_TYPE_RT_MUTEX:
		return owner_of_rt(lock, owner);
	case LOCKMOD_TYPE_RT_READ:
		return owner_of_rt(lock + LM_INNER_RT_MUTEX, owner);
	case LOCKMOD_TYPE_RT_WRITE:
		return LOCKMOD_REASON_READERS;
	default:
		return LOCKMOD_REASON_NO_OWNER;
	}
}

/* As lm_owner_find(), but a waiter that has been granted the lock does not block itself. */
enum lockmod_reason lm_owner_blocking(struct task_struct *waiter, unsigned int type,
				      unsigned long lock, struct task_struct **owner)
{
	enum lockmod_reason reason = lm_owner_find(type, lock, owner);
	bool granted = *owner == waiter ||
		       (reason == LOCKMOD_REASON_READERS && type == LOCKMOD_TYPE_RWSEM_READ) ||
		       (reason == LOCKMOD_REASON_NO_OWNER && !lockmod_type_is(type, LOCKMOD_SPINS));

	/* A waiter takes the lock before it leaves its sleeping state. */
	if (granted && (task_is_running(waiter) || lm_task_on_cpu(waiter))) {
		*owner = NULL;
		return LOCKMOD_REASON_HANDOVER;
	}
	return reason;
}

static bool is_rwsem(unsigned int type)
{
	return type == LOCKMOD_TYPE_RWSEM_READ || type == LOCKMOD_TYPE_RWSEM_WRITE;
}

static bool is_percpu(unsigned int type)
{
	return type == LOCKMOD_TYPE_PERCPU_READ || type == LOCKMOD_TYPE_PERCPU_WRITE;
}

/*
 * For a lock that names no holder, a task that may be one: the last reader to come, which
 * may have left, or a percpu rwsem's writer while it waits for the readers to leave.
 */
struct task_struct *lm_owner_hint(unsigned int type, unsigned long lock, bool *certain)
{
	unsigned long word;

	*certain = is_percpu(type) || LM_READERS_SIGN_OUT;
	if (is_percpu(type)) {
		if (!lm_reread_word(&word, lock + offsetof(struct percpu_rw_semaphore, writer.task)))
			return NULL;
	} else if (!is_rwsem(type) || !lm_reread_word(&word, lock + LM_RWSEM_OWNER) ||
		   !(word & LM_RWSEM_READER_OWNED)) {
		return NULL;
	}
	word &= ~LM_RWSEM_OWNER_FLAGS;
	return lm_task_alive((void *)word) ? (void *)word : NULL;
}

/* How many tasks hold a lock that names no holder, or 1 if it does not say. */
unsigned int lm_owner_count(unsigned int type, unsigned long lock)
{
	unsigned long word = 0;

	if (is_rwsem(type))
		return lm_reread_word(&word, lock + LM_RWSEM_COUNT) ? word >> LM_RWSEM_READER_SHIFT : 0;
	if (type == LOCKMOD_TYPE_RT_WRITE)
		return copy_from_kernel_nofault(&word, (void *)lock, sizeof(atomic_t)) ? 0 : word;
	/* Until then, a writer waits for a grace period and not for any task. */
	if (is_percpu(type))
		return !copy_from_kernel_nofault(&word, &((struct percpu_rw_semaphore *)lock)->block,
						 sizeof(atomic_t)) && word;
	return 1;
}

/* The task whose struct lm_waiter_head is at @node, which may be any address, or NULL. */
struct task_struct *lm_waiter_at(unsigned long node)
{
	struct lm_waiter_head head;

	return lm_peek_stack(&head, node, sizeof(head)) && lm_task_alive(head.task) &&
	       node - (unsigned long)READ_ONCE(head.task->stack) < THREAD_SIZE ? head.task : NULL;
}

/* An rt_mutex's waiter is private. Its task follows one tree node or two, of either size. */
static struct task_struct *rt_waiter_at(unsigned long node)
{
	struct task_struct *words[12];
	unsigned int i;

	if (!lm_peek_stack(words, node, sizeof(words)))
		return NULL;
	for (i = 2 * sizeof(struct rb_node) / sizeof(long); i < ARRAY_SIZE(words); i++)
		if (lm_task_alive(words[i]) &&
		    (unsigned long)READ_ONCE(words[i]->pi_blocked_on) == node)
			return words[i];
	return NULL;
}

/* For a lock that is being handed over, the task that is to have it, or NULL. */
struct task_struct *lm_owner_next(unsigned int type, unsigned long lock)
{
	unsigned long word;

	if (type == LOCKMOD_TYPE_RT_READ)
		lock += LM_INNER_RT_MUTEX;
	if (type == LOCKMOD_TYPE_RT_READ || type == LOCKMOD_TYPE_RT_MUTEX)
		return lm_reread_word(&word, lock + RT_MUTEX_QUEUE) ? rt_waiter_at(word) : NULL;
	if (is_rwsem(type))
		return lm_reread_word(&word, lock + LM_RWSEM_QUEUE) ? lm_waiter_at(word) : NULL;
	if (type == LOCKMOD_TYPE_SEMAPHORE)
		return lm_reread_word(&word, lock + LM_SEMAPHORE_QUEUE) ? lm_waiter_at(word) : NULL;
	if (type != LOCKMOD_TYPE_MUTEX || !lm_reread_word(&word, lock + LM_MUTEX_QUEUE))
		return NULL;
	return lm_waiter_at(word);
}
