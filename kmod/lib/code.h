/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LM_CODE_H
#define LM_CODE_H

#include <linux/bits.h>
#include <linux/hash.h>
#include <linux/limits.h>

#include "lib/roles.h"

struct module;

/* Goes up, under lm_mutex, before any address changes its meaning. */
extern unsigned long lm_code_generation;

#define LM_ROLE_BITS 11

/* An address above the facts of its function, in one word. */
extern unsigned long lm_roles[BIT(LM_ROLE_BITS)];

unsigned int lm_function_look_up(unsigned long address);

/* These three run in any context. For a return address, ask about the byte before. */
static __always_inline unsigned int lm_function_facts(unsigned long address)
{
	unsigned long facts = READ_ONCE(lm_roles[hash_long(address, LM_ROLE_BITS)]) ^
			      address << BITS_PER_BYTE;

	return likely(facts <= U8_MAX) ? facts : lm_function_look_up(address);
}

static __always_inline unsigned int lm_function_role(unsigned long address)
{
	return lm_function_facts(address) & ~LM_FUNCTION_LOCKS;
}

static __always_inline bool lm_function_locks(unsigned long address)
{
	return lm_function_facts(address) & LM_FUNCTION_LOCKS;
}

unsigned int lm_interrupted_role(unsigned long ip);
struct module *lm_module_at(unsigned long address);
void lm_sprint_symbol(char *text, unsigned long address);
u64 lm_address_id(unsigned long address);

void lm_code_change(struct module *mod, bool coming);
void lm_code_init(void);

#endif
