// SPDX-License-Identifier: GPL-2.0
/* Kernel addresses: the module that holds one, and the opaque id that stands for it. */
#include <linux/module.h>
#include <linux/random.h>
#include <linux/siphash.h>

#include "compat.h"
#include "lib/code.h"

#define MAX_MODULES 4096

unsigned long lm_code_generation __read_mostly;

/* Any context, in an RCU section. Neither __module_address() nor the list is exported. */
struct module *lm_module_at(unsigned long address)
{
	struct list_head *node = &THIS_MODULE->list;
	unsigned long self;
	unsigned int i;

	for (i = 0; i < MAX_MODULES; i++) {
		struct module *mod = list_entry(node, struct module, list);

		/* The head of the list is not a module, so it does not point at itself. */
		if (lm_peek(&self, (unsigned long)&mod->mkobj.mod) && self == (unsigned long)mod &&
		    data_race(within_module(address, mod)))	/* its init part may be going */
			return mod;
		node = rcu_dereference_raw(list_next_rcu(node));
		if (node == &THIS_MODULE->list)
			break;
	}
	return NULL;
}

static siphash_key_t id_key;

u64 lm_address_id(unsigned long address)
{
	return siphash_1u64(address, &id_key) ?: 1;
}

void lm_code_init(void)
{
	get_random_bytes(&id_key, sizeof(id_key));
}
