/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The processes of recent holders, by digest. A note is too small for a cgroup's path, and
 * a holder may be gone by the end of the wait.
 */
#ifndef LM_PROCESSES_H
#define LM_PROCESSES_H

#include "lib/record.h"

struct task_struct;

/* For the sampler's timer. The record stays until the next call of either. */
const struct lm_process *lm_processes_of(struct task_struct *task);
void lm_processes_add(const struct lm_process *process);

/* Any context. The size of the copy is 0 if the process has been forgotten. */
void lm_processes_copy(struct lm_process *copy, u64 digest);

int lm_processes_init(void);
void lm_processes_uninit(void);

#endif
