/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LM_PRELOAD_H
#define LM_PRELOAD_H

#include "lib/detail.h"

struct task_struct;

unsigned int lm_preload_count(void);
struct task_struct *lm_preload_get(unsigned int index, struct lm_detail *detail,
				   unsigned long *switches);

int lm_preload_init(void);
void lm_preload_uninit(void);

#endif
