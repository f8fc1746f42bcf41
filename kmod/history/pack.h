/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LM_PACK_H
#define LM_PACK_H

#include "history/history.h"
#include "store/table.h"

/* Enough for any table once all of it is folded into the OTHER rows. */
#define LM_MIN_WINDOW_BLOCKS	12

void lm_pack(struct lm_table *table, const struct lm_span *span, struct list_head *after,
	     u32 max_blocks);

#endif
