/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LM_BLOCKED_H
#define LM_BLOCKED_H

#include "serve/blockers.h"

/*
 * Process context. Each describes the first such task from *@tid on, and leaves its tid there.
 * Without @blockers, only uninterruptible sleeps count, and nobody is searched for.
 */
bool lm_blocked_next(unsigned int *tid, struct lm_detail *detail, struct lm_raw_stack *raw,
		     struct lm_blockers *blockers);
bool lm_running_next(unsigned int *tid, struct lm_detail *detail);

int lm_blocked_init(void);

#endif
