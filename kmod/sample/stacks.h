/* SPDX-License-Identifier: GPL-2.0 */
/* Samples a holder's state and stack. All of this is for the sampler. */
#ifndef LM_STACKS_H
#define LM_STACKS_H

#include "sample/holds.h"
#include "sample/tick.h"

void lm_sample_settle(struct lm_hold *hold);
bool lm_sample_state(struct lm_hold *hold, u64 thread, const struct lm_sched *sched, u64 time);
void lm_sample_stack(struct lm_tick *tick, struct lm_hold *hold, struct task_struct *task, u64 time);

bool lm_samples_collect(struct lm_tick *tick);
bool lm_samples_need_unwind(void);
void lm_samples_unwind(void);

#endif
