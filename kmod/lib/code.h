/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LM_CODE_H
#define LM_CODE_H

#include <linux/types.h>

struct module;

/* Goes up, under lm_mutex, before any address changes its meaning. */
extern unsigned long lm_code_generation;

struct module *lm_module_at(unsigned long address);
u64 lm_address_id(unsigned long address);

void lm_code_init(void);

#endif
