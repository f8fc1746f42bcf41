/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LM_STALLS_H
#define LM_STALLS_H

#include "lib/detail.h"

#define LM_RECENT_STALLS	256
#define LM_LONGEST_STALLS	64
#define LM_STALLS		(LM_RECENT_STALLS + LM_LONGEST_STALLS)

struct lm_detail *lm_stalls_reserve(void);
bool lm_stalls_commit(struct lm_detail *detail);
u64 lm_stalls_serial(void);
bool lm_stalls_read(unsigned int index, u64 after, struct lm_detail *detail);
void lm_stalls_rewrite(void (*rewrite)(struct lm_detail *detail, void *arg), void *arg);

int lm_stalls_init(void);
void lm_stalls_uninit(void);

#endif
