/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What each lock of a window is part of. Searching for that is slow, so the answer is kept
 * in the shared table, and later waits only check that the object is still there.
 */
#ifndef LM_NAMES_H
#define LM_NAMES_H

#include "store/tally.h"

struct task_struct;

/* Any context, while @waiter keeps the lock in being. They set the subject's object and class. */
bool lm_name_recall(struct lm_table *table, struct lm_subject *subject, struct task_struct *waiter);
void lm_name_search(struct lm_table *table, struct lm_subject *subject, struct task_struct *waiter,
		    bool heavy);

#endif
