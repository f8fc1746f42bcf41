/* SPDX-License-Identifier: GPL-2.0 */
/* The waits for which a kernel has no tracepoint. */
#ifndef LOCKMOD_BLIND_H
#define LOCKMOD_BLIND_H

#include "model/model.h"

/* Returns the BLIND_* bits of the running kernel. */
unsigned int blind_spots(void);

#endif
