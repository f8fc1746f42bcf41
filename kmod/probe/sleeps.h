/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LM_SLEEPS_H
#define LM_SLEEPS_H

#include "store/sleepers.h"

/* In sched_switch, for a task that is blocked. */
void lm_sleeps_begin(struct task_struct *task);
/* In sched_waking, for a task with an open @slot. @frame is the probe's. */
void lm_sleeps_end(struct task_struct *woken, struct lm_sleeper *slot, unsigned long frame);

#endif
