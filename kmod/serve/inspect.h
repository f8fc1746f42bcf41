/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LM_INSPECT_H
#define LM_INSPECT_H

#include "lib/detail.h"

/* Under lm_mutex. Slots that may hold an open wait are numbered from 0. */
unsigned int lm_inspect_slots(void);
bool lm_inspect(unsigned int slot, struct lm_detail *detail);

#endif
