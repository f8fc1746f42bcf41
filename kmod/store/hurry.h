/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LM_HURRY_H
#define LM_HURRY_H

#include <linux/types.h>

/* Set, and queued, once between flips. The drain gives the work its function. */
extern bool lm_tables_filling;
extern struct irq_work lm_filling_work;

void lm_tables_hurry(void);

#endif
