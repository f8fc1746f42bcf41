/* SPDX-License-Identifier: GPL-2.0 */
/* Facts about this machine, from places that cannot block when it is sick. */
#ifndef LOCKMOD_HOST_H
#define LOCKMOD_HOST_H

#include "model/model.h"

/* Fills in the parts of an origin that do not come from the module. */
void host_describe(struct origin *origin);

#endif
