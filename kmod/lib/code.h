/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LM_CODE_H
#define LM_CODE_H

#include <linux/types.h>

struct module;

/* Goes up, under lm_mutex, before any address changes its meaning. */
extern unsigned long lm_code_generation;

/* The functions of the kernel's image that the module must know when it sees them. */
enum lm_role {
	LM_ROLE_NONE,
	LM_ROLE_TRAMPOLINE,	/* a tracer's, in place of a return address */
	LM_ROLE_WAITS,		/* plus a lock type: it sleeps for such a lock */
};

unsigned int lm_function_role(unsigned long address);
struct module *lm_module_at(unsigned long address);
u64 lm_address_id(unsigned long address);

void lm_code_init(void);

#endif
