/* SPDX-License-Identifier: GPL-2.0 */
/* Notes the steps that the wall clock took between batches. */
#ifndef LOCKMOD_STEPS_H
#define LOCKMOD_STEPS_H

#include "model/clocks.h"

/* Begins as all zeroes. */
struct steps {
	struct clocks clocks;
	bool noted;
};

/* @boot is that of @batch; see origin_boot(). */
void steps_observe(struct steps *steps, const char *boot, const struct batch *batch);
void steps_free(struct steps *steps);

#endif
