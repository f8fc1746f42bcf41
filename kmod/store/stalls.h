/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LM_STALLS_H
#define LM_STALLS_H

#include "lib/detail.h"

#define LM_RECENT_STALLS	256
#define LM_LONGEST_STALLS	64
#define LM_STALLS		(LM_RECENT_STALLS + LM_LONGEST_STALLS)

/* Lock waits, and apart from them other sleeps, so that a slow disk cannot push them out. */
struct lm_stall_store;
extern struct lm_stall_store lm_stalls, lm_sleeps;

struct lm_detail *lm_stalls_reserve(struct lm_stall_store *store, u64 time);
void lm_stalls_commit(struct lm_detail *detail);
void lm_stalls_drop(struct lm_stall_store *store);
u64 lm_stalls_serial(struct lm_stall_store *store);
bool lm_stalls_read(struct lm_stall_store *store, unsigned int index, u64 after,
		    struct lm_detail *detail);

/* Under lm_mutex. */
void lm_stalls_rank(struct lm_stall_store *store);
void lm_stalls_rewrite(void (*rewrite)(struct lm_detail *detail, void *arg), void *arg);

int lm_stalls_init(void);
void lm_stalls_uninit(void);

#endif
