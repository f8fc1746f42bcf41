/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Some of the waits that were open at a moment of which there is no snapshot. The result is
 * the caller's to free, and points into the batch.
 */
#ifndef LOCKMOD_INFER_H
#define LOCKMOD_INFER_H

#include "model/model.h"

/* Those at the time @wall, from the waits of the first snapshot after it. */
struct wait *infer_from_later(const struct snapshot *later, uint64_t wall, size_t *nr);

/* Those at the end of @window. */
struct wait *infer_from_blame(const struct origin *origin, const struct window *window, size_t *nr);

#endif
