/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds the critical section of each holder: the innermost function of its stack that is known
 * to take or release that lock. That is learnt from the stacks of waiters, and from the sites
 * of holders, in this batch and earlier ones.
 */
#ifndef LOCKMOD_SECTIONS_H
#define LOCKMOD_SECTIONS_H

#include "model/model.h"

/*
 * Sets holder.section wherever it is known. With @skip_windows it looks only at snapshots,
 * which is much faster. The result owns @inner.
 */
struct source *sections_source(struct source *inner, bool skip_windows);

#endif
