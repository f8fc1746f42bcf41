/* SPDX-License-Identifier: GPL-2.0 */
/* The likely holders of locks that name none, for the long waits of one reply. */
#ifndef LM_SUSPECTS_H
#define LM_SUSPECTS_H

#include <linux/kallsyms.h>

#include "lib/detail.h"
#include "lib/stack.h"
#include "serve/cpus.h"

#define LM_SUSPECT_LOCKS	16
#define LM_SUSPECTS_PER_LOCK	8
#define LM_SUSPECTS		(LM_SUSPECT_LOCKS * LM_SUSPECTS_PER_LOCK)

/* Begins as all zeroes. */
struct lm_suspects {
	unsigned int nr;
	struct lm_suspect_lock {
		unsigned long lock, object;	/* the object around it, or 0 */
		u8 type;
		bool is_static, is_mm, may_sleep;
		bool certain;			/* the hint is */
		struct task_struct *hint;	/* only compared */
		unsigned int holders;		/* how many there are */
		unsigned int found[4];		/* by score, with those that are not listed below */
		unsigned int nr;
		struct lm_suspect {
			pid_t tid;
			unsigned int cpu, clues, score;
			unsigned long switches;
		} tasks[LM_SUSPECTS_PER_LOCK];	/* best first */
	} locks[LM_SUSPECT_LOCKS];
	bool searched;
	bool isolated_busy;	/* a task runs on a CPU that is not asked */
	struct lm_looks looks;
	char name[KSYM_SYMBOL_LEN];
};

void lm_suspects_add_wait(struct lm_suspects *suspects, const struct lm_detail *wait);
void lm_suspects_search(struct lm_suspects *suspects, struct lm_stack *stack,
			struct lm_raw_stack *raw);
unsigned int lm_suspects_get(struct lm_suspects *suspects, unsigned int index,
			     struct lm_detail *detail, struct lm_raw_stack *raw);

#endif
