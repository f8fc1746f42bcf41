/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LM_CPUS_H
#define LM_CPUS_H

#include <linux/cpumask.h>

#include "lib/detail.h"

/* What two looks at the CPUs have found. */
struct lm_looks {
	struct cpumask stuck;	/* atomic in one task at both */
	struct cpumask silent;	/* answered neither */
	/* A CPU that spins for one lock may hold another. */
	unsigned long spun;	/* the lock of all traced spins: 0 if none, ULONG_MAX if several */
	unsigned int untraced;	/* how many CPUs spin with no trace */
};

/* Process context. @found begins as all zeroes. */
void lm_looks_take(struct lm_looks *found);
bool lm_looks_single_out(const struct lm_looks *found, unsigned int type, unsigned long lock);
bool lm_looks_stack(unsigned int cpu, struct lm_stack *stack);

int lm_looks_init(void);
void lm_looks_uninit(void);

#endif
