/* SPDX-License-Identifier: GPL-2.0 */
/* One lasting copy of each origin, however many headers repeat it. */
#ifndef LOCKMOD_ORIGIN_H
#define LOCKMOD_ORIGIN_H

#include "model/model.h"

/* A string that is NULL becomes empty. */
const struct origin *origin_intern(const struct origin *origin);

#endif
