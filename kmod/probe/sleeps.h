/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LM_SLEEPS_H
#define LM_SLEEPS_H

struct task_struct;

void lm_sleeps_end(struct task_struct *woken);

#endif
