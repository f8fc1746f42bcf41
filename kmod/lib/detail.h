/* SPDX-License-Identifier: GPL-2.0 */
/* One wait, described in full. */
#ifndef LM_DETAIL_H
#define LM_DETAIL_H

#include "lib/record.h"

struct lm_holder {
	enum lockmod_reason reason;
	u64 time;			/* of a stall, spent behind it */
	u64 stack_time;			/* and with it in this stack */
	struct lm_thread thread;	/* for LOCKMOD_REASON_TASK, as is the stack */
	struct lm_stack stack;
};

struct lm_detail {
	u64 serial, start, end, wall;
	unsigned long lock, switches;
	union lm_traits traits;
	bool aborted, before_load;
	char state, holder_state;
	struct lm_thread thread;
	struct lm_process process;
	struct lm_stack stack;
	struct lm_holder holder;
};

#endif
