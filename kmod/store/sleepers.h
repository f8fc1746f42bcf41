/* SPDX-License-Identifier: GPL-2.0 */
/* When each task in uninterruptible sleep went to sleep. Any context. */
#ifndef LM_SLEEPERS_H
#define LM_SLEEPERS_H

#include <linux/sched.h>

void lm_sleepers_add(struct task_struct *task);
u64 lm_sleepers_start(struct task_struct *task, u64 now, bool forget);
void lm_sleepers_are_complete(void);
u64 lm_sleepers_complete_since(void);

int lm_sleepers_init(void);
void lm_sleepers_uninit(void);

#endif
