/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LM_INSPECT_H
#define LM_INSPECT_H

#include "lib/detail.h"
#include "lib/stack.h"

void lm_inspect_task(struct lm_detail *detail, struct task_struct *task);
bool lm_inspect_next(unsigned int *index, struct lm_detail *detail, struct lm_raw_stack *raw);

#endif
