/* SPDX-License-Identifier: GPL-2.0 */
/* The subjects of a batch, and copies of it that outlast it. */
#ifndef LOCKMOD_BATCH_H
#define LOCKMOD_BATCH_H

#include "model/intern.h"

/* The subject at @index, counting waits first; or NULL after the last. */
const struct subject *batch_subject(const struct batch *batch, size_t index);

/* Whether it is open, and has been for long enough to be the start of a hang. */
bool wait_is_long(const struct wait *wait);
bool snapshot_has_long_wait(const struct snapshot *snapshot);

/* Owns copies of batches. Begins as all zeroes. */
struct batch_store {
	struct arena arena;
	struct pins pins;
};

/* Makes @batch point to a copy. No two of its subjects share a task, a process or a lock. */
void batch_copy(struct batch_store *store, struct batch *batch);

/* Call it after putting other stacks or symbols in a copy. */
void batch_pin(struct batch_store *store, const struct batch *batch);

void batch_store_reset(struct batch_store *store);
void batch_store_free(struct batch_store *store);

#endif
