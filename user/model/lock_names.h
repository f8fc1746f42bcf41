/* SPDX-License-Identifier: GPL-2.0 */
/* Gives a lock the name that its waiters' stacks, or other waits for it, show it to have. */
#ifndef LOCKMOD_LOCK_NAMES_H
#define LOCKMOD_LOCK_NAMES_H

#include "model/model.h"

/* The result owns @inner. */
struct source *lock_names_source(struct source *inner);

#endif
