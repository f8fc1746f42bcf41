/* SPDX-License-Identifier: GPL-2.0 */
/* Adds to snapshots what their module or capture did not say, and earlier batches show. */
#ifndef LOCKMOD_DEDUCE_H
#define LOCKMOD_DEDUCE_H

#include "model/model.h"

/* It takes over @inner, which must not be limited to a range of time. */
struct source *deduce_source(struct source *inner);

#endif
