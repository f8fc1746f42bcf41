/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LM_OWNER_H
#define LM_OWNER_H

#include <linux/types.h>

#include "lockmod_kinds.h"

struct task_struct;

/*
 * Any context, with interrupts off; @owner is valid until they are on again.
 * Both are safe on a lock that has been freed, but the answer then means nothing.
 */
enum lockmod_reason lm_owner_find(unsigned int type, unsigned long lock,
				  struct task_struct **owner);
enum lockmod_reason lm_owner_blocking(struct task_struct *waiter, unsigned int type,
				      unsigned long lock, struct task_struct **owner);

bool lm_lock_is_mmap_lock(unsigned int type, unsigned long lock, struct task_struct *waiter);

#endif
