/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LM_SCHED_H
#define LM_SCHED_H

int lm_sched_init(void);
void lm_sched_uninit(void);

#endif
