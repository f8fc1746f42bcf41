/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LM_WAKING_H
#define LM_WAKING_H

struct task_struct;

void lm_waking_find_release(struct task_struct *woken);

#endif
