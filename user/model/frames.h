/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the function that matters in a stack, by the names of those above it. */
#ifndef LOCKMOD_FRAMES_H
#define LOCKMOD_FRAMES_H

#include "model/model.h"

enum stack_role {
	STACK_WAITER,	/* starts at the function that asked for the lock */
	STACK_HOLDER,	/* starts at the function that sleeps, delays or computes */
};

/* What a view shows of a stack. All NULL if nothing is left of it. */
struct trimmed_stack {
	const struct stack *stack;
	/* The same pointers for the same names and offsets, whatever the addresses. */
	const struct stack *identity;
	const struct symbol *caller_identity;
	const struct symbol *function_identity;	/* likewise, whatever the offset */
};

/* Keeps at most @depth frames, or all for 0. @stack may be NULL. See intern_collect(). */
const struct trimmed_stack *stack_trim(const struct stack *stack, enum stack_role role,
				       unsigned int depth);

/* Whether a spinlock waiter with this stack waits for a run queue. */
bool stack_takes_rq_lock(const struct stack *stack);

#endif
