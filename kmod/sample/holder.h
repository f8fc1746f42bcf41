/* SPDX-License-Identifier: GPL-2.0 */
/* What the open waits add to a lock's own word on its holder. Interrupts are off. */
#ifndef LM_HOLDER_H
#define LM_HOLDER_H

#include "lib/detail.h"

struct task_struct;

unsigned long lm_holder_readers_lock(unsigned int type, unsigned long lock,
				     struct task_struct *owner);
struct task_struct *lm_percpu_waiting_writer(unsigned int type, unsigned long lock);
struct task_struct *lm_holder_next(struct task_struct *waiter, unsigned int type,
				   unsigned long lock);
void lm_holder_sched(struct lm_sched *sched, struct task_struct *holder);
u64 lm_holder_site(struct task_struct *holder, unsigned long lock, u64 since,
		   struct lm_stack *site);
bool lm_task_waits_for(struct task_struct *task, unsigned long lock);

#endif
