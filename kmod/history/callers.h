/* SPDX-License-Identifier: GPL-2.0 */
/* All of this is under lm_mutex. */
#ifndef LM_CALLERS_H
#define LM_CALLERS_H

#include "lib/record.h"

#define LM_CALLERS		1024
#define LM_CALLER_FRAMES	(LM_LOCK_FRAMES + 1)

struct lm_caller {
	u64 digest;	/* 0 if the entry is free */
	u64 count, time;
	unsigned long ips[LM_CALLER_FRAMES];
	u8 type, nr;
};

extern struct lm_caller lm_callers[LM_CALLERS];
extern u64 lm_callers_epoch;

void lm_callers_add(unsigned int type, const struct lm_stack *stack, const struct lm_stats *stats);
void lm_callers_reset(void);

#endif
