/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LM_INSPECT_H
#define LM_INSPECT_H

#include "detail.h"

/* Under lm_mutex. Places that may hold an open wait are numbered from 0. */
unsigned int lm_inspect_places(void);
bool lm_inspect(unsigned int place, struct lm_detail *detail);

#endif
