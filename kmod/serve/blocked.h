/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LM_BLOCKED_H
#define LM_BLOCKED_H

#include "lib/detail.h"
#include "lib/stack.h"

bool lm_blocked_next(unsigned int *tid, struct lm_detail *detail, struct lm_raw_stack *raw);

#endif
