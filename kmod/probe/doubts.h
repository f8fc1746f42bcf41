/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The frames at which a fast walk has been caught going wrong. From then on, a stack that has one
 * of them goes to the kernel's unwinder. If there are many, every stack does.
 */
#ifndef LM_DOUBTS_H
#define LM_DOUBTS_H

#include <linux/atomic.h>

#include "lib/record.h"

extern atomic_t lm_nr_doubts;

/* All three run in any context. */
void lm_doubts_add(const struct lm_stack *walked, const struct lm_stack *truth);
bool __lm_is_doubted(const struct lm_stack *walked);

static __always_inline bool lm_is_doubted(const struct lm_stack *walked)
{
	return unlikely(atomic_read(&lm_nr_doubts)) && __lm_is_doubted(walked);
}

#endif
