/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LM_INSPECT_H
#define LM_INSPECT_H

#include "lib/detail.h"
#include "lib/stack.h"

struct lm_wait;

/* Any context. The slots of sleeping waits come first, and then the CPUs' spinning ones. */
unsigned int lm_inspect_slots(void);
struct lm_wait *lm_inspect_slot(unsigned int index);
bool lm_inspect_tid(pid_t tid, struct lm_detail *detail, struct lm_raw_stack *raw);
bool lm_inspect_wait(struct lm_wait *wait, struct lm_detail *detail, struct lm_raw_stack *raw);
void lm_inspect_task(struct lm_detail *detail, struct task_struct *task);

/* Process context. */
bool lm_inspect_preload(pid_t tid, struct lm_detail *detail, struct lm_raw_stack *raw);
bool lm_inspect_next(unsigned int *index, struct lm_detail *detail, struct lm_raw_stack *raw);

#endif
