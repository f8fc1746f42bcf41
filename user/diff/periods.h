/* SPDX-License-Identifier: GPL-2.0 */
/* The two sides of a comparison, as two ranges of time in one source. */
#ifndef LOCKMOD_DIFF_PERIODS_H
#define LOCKMOD_DIFF_PERIODS_H

#include "cmd/options.h"
#include "diff/comparison.h"

/* The reports last as long as the source that this returns. */
struct source *periods_read(struct options *options, struct report reports[NR_SIDES]);

#endif
