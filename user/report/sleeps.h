/* SPDX-License-Identifier: GPL-2.0 */
/* What a task in uninterruptible sleep waits for, by the functions on its stack. */
#ifndef LOCKMOD_SLEEPS_H
#define LOCKMOD_SLEEPS_H

#include "model/model.h"

/* "a page", "the journal", or NULL if it is not known. @stack is not trimmed, and may be NULL. */
const char *sleep_cause(const struct stack *stack);

#endif
