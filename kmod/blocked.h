/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LM_BLOCKED_H
#define LM_BLOCKED_H

#include "detail.h"

struct task_struct;

unsigned int lm_blocked_count(void);
struct task_struct *lm_blocked_get(unsigned int index, struct lm_detail *detail,
				   unsigned long *switches);

int lm_blocked_init(void);
void lm_blocked_uninit(void);

#endif
