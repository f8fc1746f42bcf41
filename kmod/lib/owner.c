// SPDX-License-Identifier: GPL-2.0
/*
 * Who holds a lock. The flags of an event do not prove what is behind its pointer,
 * and an owner may have exited with the lock held, so nothing here can fault.
 */
#include "compat.h"
#include "lib/owner.h"
#include "lib/peek.h"
#include "lib/stack.h"
#include "lib/task.h"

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
		return owner_of_rt(lock + offsetof(struct rwbase_rt, rtmutex), owner);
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
		       (reason == LOCKMOD_REASON_READERS && type == LOCKMOD_TYPE_RWSEM_READ);

	/* A waiter takes the lock before it leaves its sleeping state. */
	if (granted && (task_is_running(waiter) || lm_task_on_cpu(waiter))) {
		*owner = NULL;
		return LOCKMOD_REASON_HANDOVER;
	}
	return reason;
}

/* Another process's is known by an owner that points back at it. */
bool lm_lock_is_mmap_lock(unsigned int type, unsigned long lock, struct task_struct *waiter)
{
	unsigned long mm, owner, back;

	/* On PREEMPT_RT, writers first wait for the rt_mutex inside the rwsem. */
	if (type == LOCKMOD_TYPE_RT_MUTEX)
		lock -= offsetof(struct rwbase_rt, rtmutex);
	mm = lock - offsetof(struct mm_struct, mmap_lock);
	if (mm == (unsigned long)READ_ONCE(waiter->mm))
		return true;
	return IS_ENABLED(CONFIG_MEMCG) && lm_peek_slab(&owner, mm + LM_MM_OWNER, sizeof(owner)) &&
	       lm_peek_slab(&back, owner + offsetof(struct task_struct, mm), sizeof(back)) &&
	       back == mm;
}
