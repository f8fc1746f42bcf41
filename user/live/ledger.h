/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Keeps a reader's totals exact. A window that the module merged across the cursor
 * never arrives; what it held is the module's totals less all that did.
 */
#ifndef LOCKMOD_LEDGER_H
#define LOCKMOD_LEDGER_H

#include "live/reply.h"
#include "lockmod_kinds.h"

struct ledger {
	uint64_t cursor;		/* the last window accounted for */
	uint64_t end;			/* and when it ended */
	struct stats totals[LOCKMOD_NR_TYPES];
	uint64_t counters[LOCKMOD_NR_COUNTERS];

	bool has_hole;
	struct window hole;
	struct row rows[LOCKMOD_NR_PROJECTIONS * LOCKMOD_NR_TYPES];
};

/* Starts after all that @status counts or, with @from_load, before it. */
void ledger_open(struct ledger *ledger, const struct status *status, bool from_load);

void ledger_add(struct ledger *ledger, const struct window *window);

/* Ends a reply. Returns a window with the waits that it left out, or NULL. */
const struct window *ledger_finish(struct ledger *ledger, const struct status *status);

static inline uint64_t status_wall_at(const struct status *status, uint64_t time)
{
	return status->wall - status->now + time;
}

#endif
