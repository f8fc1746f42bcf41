/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every lock is free for a moment before its next holder wakes. The wake-up is lost only if a
 * second look finds it still free, with the same waiters, none of which has run.
 */
#ifndef LOCKMOD_WAKEUP_H
#define LOCKMOD_WAKEUP_H

#include "live/reply.h"

bool lost_wakeup_suspected(const struct reply *first);

/* Sets lost_wakeup in the waits of @second. */
void lost_wakeup_confirm(const struct reply *first, struct reply *second);

#endif
