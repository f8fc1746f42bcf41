/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the function that matters in a stack, by the names of those above it. */
#ifndef LOCKMOD_FRAMES_H
#define LOCKMOD_FRAMES_H

#include "model/model.h"

enum stack_role {
	STACK_WAITER,	/* starts at the function that asked for the lock */
	STACK_HOLDER,	/* starts at the function that sleeps, delays or computes */
	STACK_TRIMMED,	/* starts where it does */
	STACK_SPINNER,	/* as a waiter, but interrupted anywhere in the locking code */
	STACK_SITE,	/* starts at the function that has the lock, past any wrapper */
	STACK_SPIN_SITE, /* likewise, for a lock that spins */
};

/* Whether the frames beyond the caller were not taken. @stack may be NULL. */
static inline bool stack_is_brief(const struct stack *stack)
{
	return stack && stack->nr && stack->frames[stack->nr - 1]->not_sampled;
}

/* What a view shows of a stack. All NULL if no real frame is left of it. */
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

/* The holder's sampled stack, trimmed. Its site stands in if there is none. */
const struct trimmed_stack *holder_trim(const struct holder *holder, unsigned int depth);

/* @list is static and ends with NULL. In its names, a * stands for any text. */
bool frame_is_among(const char *const *list, const struct symbol *frame);
bool stack_has_frame(const struct stack *stack, const char *const *list);
bool name_is_among(const char *const *list, const char *name);

/* Whether so much is called from @frame that it says nothing, as of do_syscall_64(). */
bool frame_is_entry(const struct symbol *frame);

/* Whether a spinlock waiter with this stack waits for a run queue. */
bool stack_takes_rq_lock(const struct stack *stack);

/* Whether it waits for a paravirtual spinlock, which can be taken out of turn. */
bool stack_is_paravirtual(const struct stack *stack);

/* Whether it is of a worker that does the I/O of a loop device. @stack may be NULL. */
static inline bool stack_serves_loop(const struct stack *stack)
{
	return stack_has_frame(stack, (const char *const[]){ "loop_process_work", NULL });
}

#endif
