/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LM_MODULES_H
#define LM_MODULES_H

struct module;

/* Goes up, under lm_mutex, before any address changes its meaning. */
extern unsigned long lm_code_generation;

struct module *lm_module_at(unsigned long address);

int lm_modules_init(void);
void lm_modules_uninit(void);

#endif
