/* SPDX-License-Identifier: GPL-2.0 */
/* The kinds of resource that a task can wait for, and what tells one lock from another. */
#ifndef LOCKMOD_RESOURCE_H
#define LOCKMOD_RESOURCE_H

#include "model/model.h"

enum resource_flag {
	/* A task waits for it on its own account, so a holder that does so is still the culprit. */
	RESOURCE_OWN		= BIT(0),
	/* Whoever ends the wait only passes on an event, and is not to blame. */
	RESOURCE_EVENT		= BIT(1),
	/* A workqueue's worker that ends the wait is what was waited for. */
	RESOURCE_WORK		= BIT(2),
	/* It is on the way to a disk. Such waits at one time are one incident. */
	RESOURCE_STORAGE	= BIT(3),
	/* A driver's thread may rest in this way. */
	RESOURCE_RESTFUL	= BIT(4),
	/* Any task may wait long for it on a healthy machine. */
	RESOURCE_ROUTINE	= BIT(5),
};

struct resource_kind {
	const char *words;		/* "a page"; NULL if it is not known */
	unsigned int flags;
	const char *const *functions;	/* on a sleeper's stack, any of these shows this kind */
	enum {
		MATCH_NEAR,		/* within a few frames of the sleep */
		MATCH_CALLER,		/* only if it is what called for the sleep */
		MATCH_FALLBACK,		/* likewise, and only if no other function says more */
	} match;
};

/* A traced lock, and one that is spun on without a tracepoint. */
extern const struct resource_kind resource_lock, resource_spinning;

/* What a sleeping task waits for; never NULL. @stack is not trimmed, and may be NULL. */
const struct resource_kind *resource_of_sleep(const struct stack *stack);

/* Whether a waker with this stack only completed I/O, ran a timer or sent a signal. */
bool stack_passes_on_event(const struct stack *stack);

/* Equal for the subjects of one load of the module that are about one lock. */
struct lock_key {
	uint64_t family, id;		/* id is 0 if the lock is not known */
};

struct lock_key lock_key(const struct subject *subject);

#endif
