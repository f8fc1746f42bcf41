/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LM_CPUS_H
#define LM_CPUS_H

#include "lib/detail.h"

/* Process context. */
void lm_looks_take(struct cpumask *stuck, struct cpumask *silent);
bool lm_looks_stack(unsigned int cpu, struct lm_stack *stack);

int lm_looks_init(void);
void lm_looks_uninit(void);

#endif
