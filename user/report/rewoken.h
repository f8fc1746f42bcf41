/* SPDX-License-Identifier: GPL-2.0 */
/* Joins the long sleeps of a task that is woken only to sleep again, as an NFS client is. */
#ifndef LOCKMOD_REWOKEN_H
#define LOCKMOD_REWOKEN_H

#include "model/intern.h"

/* Of one load of the module. Begins as all zeroes. */
struct rewoken {
	struct map runs;		/* by tid, for the tasks that may be in one */
	struct pins pins;
};

/* Sets earlier_sleeps in the @nr @waits of the next snapshot, which was taken at @now. */
void rewoken_update(struct rewoken *rewoken, struct wait *waits, size_t nr, uint64_t now);
void rewoken_free(struct rewoken *rewoken);

#endif
