/* SPDX-License-Identifier: GPL-2.0 */
/* Tells the spinlock that guards a lock's queue of waiters from a lock in its own right. */
#ifndef LOCKMOD_INNER_H
#define LOCKMOD_INNER_H

#include "model/model.h"
#include "util/map.h"

/*
 * Both are for the wait of a static lock. A folded row has no stack, so @inner remembers
 * where inner locks lie: inside the other locks that were seen, and where a stack showed one.
 */
void inner_observe(struct map *inner, const struct subject *subject);
bool inner_is_lock(const struct map *inner, const struct subject *subject);

#endif
