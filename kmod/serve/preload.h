/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LM_PRELOAD_H
#define LM_PRELOAD_H

#include "lib/detail.h"
#include "lib/stack.h"

pid_t lm_preload_next(pid_t tid);
bool lm_preload_has(struct task_struct *task);
unsigned long lm_preload_lock(pid_t tid);
struct task_struct *lm_preload_get(pid_t tid, struct lm_detail *detail, struct lm_raw_stack *raw);

int lm_preload_init(void);
void lm_preload_uninit(void);

#endif
