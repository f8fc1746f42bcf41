/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LM_AGEING_H
#define LM_AGEING_H

#include "store/table.h"

void lm_ageing_make_room(struct lm_table *scratch, size_t bytes);

#endif
