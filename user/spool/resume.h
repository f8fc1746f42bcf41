/* SPDX-License-Identifier: GPL-2.0 */
/* A spooler begins with the module's history, part of which an earlier one may have saved. */
#ifndef LOCKMOD_SPOOL_RESUME_H
#define LOCKMOD_SPOOL_RESUME_H

#include "model/model.h"
#include "spool/files.h"

/* How far the spool goes. Begins as all zeroes. */
struct resume {
	const struct origin *origin;	/* of its last batch, or NULL */
	uint64_t covered, now;		/* the last window's end, and the last snapshot */
	uint64_t serials[NR_WAIT_CLASSES];	/* of the last stall and sleep */
	bool lost;			/* a window was partly saved, so the rest of it is not */

	/* Private: the parts of the last batch. */
	struct window window;
	struct snapshot snapshot;
	struct wait *waits;
};

void resume_find(struct resume *resume, int dir, const struct spool_files *list);

/* Takes out of @batch what the spool has. Returns false if that is all of it. */
bool resume_apply(struct resume *resume, struct batch *batch);
void resume_free(struct resume *resume);

#endif
