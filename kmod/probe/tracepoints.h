/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LM_TRACEPOINTS_H
#define LM_TRACEPOINTS_H

#include <linux/types.h>

/* An array of these ends with one that is all zeroes. */
struct lm_probe {
	const char *tracepoint;
	void *function;
	const bool *enabled;	/* NULL if it always is */
};

/* Attaches them in order, or none at all. */
int lm_tracepoints_attach(const struct lm_probe *probes);
/* Detaches the last first, and each only when no CPU is in the one after it. */
void lm_tracepoints_detach(const struct lm_probe *probes);

#endif
