/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Open waits are not read at one instant, so a cycle among them proves nothing. It is
 * a deadlock only if a second look finds every link unchanged.
 */
#ifndef LOCKMOD_DEADLOCK_H
#define LOCKMOD_DEADLOCK_H

#include "live/reply.h"

#define DEADLOCK_DELAY (100 * NSEC_PER_MSEC)

static inline bool looks_comparable(const struct reply *first, const struct reply *second)
{
	return second->status.instance == first->status.instance &&
	       sub_sat(second->status.now, first->status.now) >= DEADLOCK_DELAY;
}

bool deadlock_suspected(const struct reply *first);

/* Sets deadlocked in the waits of @second. */
void deadlock_confirm(const struct reply *first, struct reply *second);

/*
 * Every lock is free for a moment before its next holder wakes. The wake-up is lost only if a
 * second look finds it still free, with the same waiters, none of which has run.
 */
bool lost_wakeup_suspected(const struct reply *first);

/* Sets lost_wakeup in the waits of @second. */
void lost_wakeup_confirm(const struct reply *first, struct reply *second);

#endif
