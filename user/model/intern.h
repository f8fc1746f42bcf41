/* SPDX-License-Identifier: GPL-2.0 */
/* One lasting copy of each string, symbol and stack, so that equal means identical. */
#ifndef LOCKMOD_INTERN_H
#define LOCKMOD_INTERN_H

#include "model/model.h"

/* NULL stays NULL. */
const char *string_intern(const char *string);

/* Its strings are interned too. */
const struct symbol *symbol_intern(const struct symbol *symbol);

/* The frames must be interned already. */
const struct stack *stack_intern(const struct symbol *const *frames, size_t nr);

/* The bytes that all the copies take. It never falls. */
size_t intern_size(void);

#endif
