// SPDX-License-Identifier: GPL-2.0
/* Kernel addresses: the module and the function that hold one, and its opaque id. */
#include <linux/hash.h>
#include <linux/jiffies.h>
#include <linux/kallsyms.h>
#include <linux/module.h>
#include <linux/random.h>
#include <linux/sched/task.h>
#include <linux/siphash.h>

#include "compat.h"
#include "lib/code.h"
#include "lib/peek.h"
#include "lib/record.h"

#define MAX_MODULES		4096
#define MAX_MODULE_FUNCTIONS	128
#define FUNCTION_BLOCK		512
#define FUNCTION_SETS		1024
#define FUNCTION_WAYS		4

unsigned long lm_code_generation __read_mostly;

/* Any context, in an RCU section. Neither __module_address() nor the list is exported. */
static __always_inline struct module *find_module_if(bool (*test)(struct module *, unsigned long),
						     unsigned long argument)
{
	struct list_head *node = &THIS_MODULE->list;
	unsigned long self;
	unsigned int i;

	for (i = 0; i < MAX_MODULES; i++) {
		struct module *mod = list_entry(node, struct module, list);

		/* The head of the list is not a module, so it does not point at itself. */
		if (lm_reread_word(&self, (unsigned long)&mod->mkobj.mod) &&
		    self == (unsigned long)mod && READ_ONCE(mod->state) != MODULE_STATE_UNFORMED &&
		    test(mod, argument))
			return mod;
		node = rcu_dereference_raw(list_next_rcu(node));
		if (node == &THIS_MODULE->list)
			break;
	}
	return NULL;
}

static bool holds_address(struct module *mod, unsigned long address)
{
	return data_race(within_module(address, mod));	/* its init part may be going */
}

/* Any context, in an RCU section. */
struct module *lm_module_at(unsigned long address)
{
	return find_module_if(holds_address, address);
}

/* Any context. The kernel reads a module's name after its lookup has stopped protecting it. */
void lm_sprint_symbol(char *text, unsigned long address)
{
	rcu_read_lock();
	sprint_symbol(text, address);
	rcu_read_unlock();
}

unsigned long lm_roles[BIT(LM_ROLE_BITS)];

/*
 * The modules' functions that have facts. A module's symbols are too slow for a probe to search,
 * so these are found as it is loaded. An entry changes only while its code is on no stack, and
 * one that is free has size 0.
 */
static struct module_function {
	unsigned long start;
	unsigned int size, facts;
} module_functions[MAX_MODULE_FUNCTIONS];
static unsigned int module_functions_used;	/* those from here on have always been free */

static bool add_module_functions(struct module *mod, unsigned long unused)
{
	const struct mod_kallsyms *table = lm_module_symbols(mod);
	struct module_function *function = module_functions;
	const Elf_Sym *symbol;
	unsigned int facts;

	/* Nothing would take out the entries of one that is going. */
	if (!table || READ_ONCE(mod->state) == MODULE_STATE_GOING)
		return false;
	for (symbol = table->symtab; symbol < table->symtab + table->num_symtab; symbol++) {
		if (ELF_ST_TYPE(symbol->st_info) != STT_FUNC)
			continue;
		facts = lm_facts_in_module(table->strtab + symbol->st_name);
		if (!facts)
			continue;
		while (function < module_functions + MAX_MODULE_FUNCTIONS && function->size)
			function++;
		if (function == module_functions + MAX_MODULE_FUNCTIONS)
			break;
		if (function == module_functions + module_functions_used)
			WRITE_ONCE(module_functions_used, module_functions_used + 1);
		WRITE_ONCE(function->start, kallsyms_symbol_value(symbol));
		WRITE_ONCE(function->facts, facts);
		/* Pairs with the acquire in module_facts_at(). */
		smp_store_release(&function->size, symbol->st_size);
	}
	return false;
}

static unsigned int module_facts_at(unsigned long address)
{
	unsigned int used = READ_ONCE(module_functions_used), size, i;

	for (i = 0; i < used; i++) {
		/* Pairs with the release in add_module_functions(). */
		size = smp_load_acquire(&module_functions[i].size);
		if (size && address - READ_ONCE(module_functions[i].start) < size)
			return READ_ONCE(module_functions[i].facts);
	}
	return LM_ROLE_NONE;
}

/* Under lm_mutex, as @mod comes or goes. If it is NULL, this takes in all that are loaded. */
void lm_code_change(struct module *mod, bool coming)
{
	unsigned int i;

	/* It has been taken in as it came, and its code is running. */
	if (mod && mod->state == MODULE_STATE_LIVE)
		return;
	for (i = 0; mod && i < module_functions_used; i++)
		if (within_module(module_functions[i].start, mod))
			WRITE_ONCE(module_functions[i].size, 0);
	rcu_read_lock();
	if (!mod)
		find_module_if(add_module_functions, 0);
	else if (coming)
		add_module_functions(mod, 0);
	rcu_read_unlock();
	for (i = 0; i < ARRAY_SIZE(lm_roles); i++)
		WRITE_ONCE(lm_roles[i], 0);
}

/* The extent and the facts of a function, in one word. */
union function {
	struct {
		s32 start;	/* from init_task, which is in the image */
		u32 size : 24, facts : 8;
	};
	u64 word;
};

/* A function is kept in the set of each block of text in which it has been asked about. */
static u64 known[FUNCTION_SETS][FUNCTION_WAYS] __aligned(FUNCTION_WAYS * sizeof(u64));

/* Any context: kallsyms takes no lock. */
static noinline union function find_function(unsigned long address, s32 place)
{
	union function function = { .start = place, .size = 1 };
	unsigned int offset, size;
	char name[KSYM_SYMBOL_LEN];
	const char *plus;

	lm_sprint_symbol(name, address);
	plus = strchr(name, '+');
	if (!plus || strchr(plus, '[') || sscanf(plus, "+%x/%x", &offset, &size) != 2)
		return function;
	if (offset < size && size < BIT(24)) {
		function.start -= offset;
		function.size = size;
	}
	function.facts = lm_facts_in_image(name);
	return function;
}

static unsigned int facts_at(unsigned long address)
{
	u64 *set = known[address / FUNCTION_BLOCK % FUNCTION_SETS];
	long place = address - (unsigned long)&init_task;
	union function function;
	unsigned int way;

	for (way = 0; way < FUNCTION_WAYS && (function.word = READ_ONCE(set[way])); way++)
		if ((unsigned long)(place - function.start) < function.size)
			return function.facts;
	if (lm_is_loaded_code((void *)address) || place != (s32)place)
		return module_facts_at(address);
	function = find_function(address, place);
	if (way == FUNCTION_WAYS)
		way = lm_mix(address, jiffies) % FUNCTION_WAYS;
	WRITE_ONCE(set[way], function.word);
	return function.facts;
}

/* Any context. As lm_function_role(), for an address that is unlikely to come again. */
unsigned int lm_interrupted_role(unsigned long ip)
{
	return facts_at(ip) & ~LM_FUNCTION_LOCKS;
}

/* Any context. Two busy addresses with one slot must not keep taking its line from every CPU. */
unsigned int lm_function_look_up(unsigned long address)
{
	unsigned long *slot = &lm_roles[hash_long(address, LM_ROLE_BITS)], now = jiffies;
	static unsigned long last_eviction ____cacheline_aligned;
	unsigned int facts = facts_at(address);

	if (READ_ONCE(*slot)) {
		if (READ_ONCE(last_eviction) == now)
			return facts;
		WRITE_ONCE(last_eviction, now);
	}
	WRITE_ONCE(*slot, address << BITS_PER_BYTE | facts);
	return facts;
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
