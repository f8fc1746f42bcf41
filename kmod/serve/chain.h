/* SPDX-License-Identifier: GPL-2.0 */
/* Puts the chain behind one wait into words, for the kernel's log. They hold no address. */
#ifndef LM_CHAIN_H
#define LM_CHAIN_H

#include "serve/suspects.h"
#include "serve/symbols.h"

#define LM_CHAIN_LINKS 4

struct lm_chain {
	struct lm_detail detail;	/* the wait to start from; then scratch space */

	unsigned int nr, len;
	unsigned long locks[LM_CHAIN_LINKS];	/* as lm_chain_lock(); the last is the root */
	bool named;				/* the root's holder is */
	char text[3072];			/* lines */

	struct lm_raw_stack raw;
	struct lm_symbol symbol;
	struct lm_suspects suspects;
};

/* What chain->detail is of, and where the caller runs. */
enum lm_chain_kind {
	LM_CHAIN_OPEN,		/* an open wait; process context */
	LM_CHAIN_ENDED,		/* a stall; likewise */
	LM_CHAIN_PANIC,		/* an open wait; no lock may be taken */
};

/* What a wait is for. If that is unknown, its task stands for it. */
static inline unsigned long lm_chain_lock(const struct lm_detail *detail)
{
	return detail->lock ?: detail->thread.task.tid;
}

void lm_chain_build(struct lm_chain *chain, enum lm_chain_kind kind);
void lm_chain_print(const struct lm_chain *chain, const char *why);

#endif
