// SPDX-License-Identifier: GPL-2.0
/* Names and opaque ids for addresses, and who may see the addresses themselves. */
#include <linux/ctype.h>
#include <linux/hash.h>
#include <linux/security.h>
#include <linux/vmalloc.h>

#include "compat.h"
#include "lib/code.h"
#include "lib/params.h"
#include "serve/symbols.h"

#define RETIRED_BITS	10
#define RETIRED_WAYS	4

static struct retired {
	unsigned long address;
	unsigned long generation;
	char text[112];
} *retired;

/* Generated code is replaced with no notice, so by now its name may be another's. */
static bool is_generated(const char *text)
{
	size_t len = str_has_prefix(text, "bpf_prog_");

	if (len)
		return strspn(text + len, "0123456789abcdef") >= 16;
	len = str_has_prefix(text, "bpf_trampoline_");
	return len && isdigit(text[len]);
}

/* kallsyms ignores sizes, and may prefer an empty lock_class_key at the same address. */
static void print_module_object(char *text, unsigned long address)
{
	const char *name = NULL;
	const Elf_Sym *symbol;
	struct module *mod;

	rcu_read_lock();
	mod = lm_module_at(address);
	if (mod)
		name = lm_module_object(mod, address, &symbol);
	if (name)
		snprintf(text, KSYM_SYMBOL_LEN, "%s+%#llx/%#llx [%s]", name,
			 address - symbol->st_value, symbol->st_size, mod->name);
	else if (mod)
		text[0] = '\0';
	rcu_read_unlock();
}

/* A return address may lie just past its function, so the call before it is looked up. */
static void print_symbol(char *text, unsigned long address, bool frame)
{
	/* Without data symbols, kallsyms names a module's lock after the nearest function. */
	if (frame || IS_ENABLED(CONFIG_KALLSYMS_ALL))
		lm_sprint_symbol(text, address - frame);
	else
		text[0] = '\0';
	if (!frame && strchr(text, '['))
		print_module_object(text, address);
	/* A failed lookup prints the address. */
	if (!strchr(text, '+') || is_generated(text))
		text[0] = '\0';
}

static struct retired *retired_way(unsigned long address, unsigned int way)
{
	return &retired[hash_long(address, RETIRED_BITS) ^ way];
}

static struct retired *retired_find(unsigned long address)
{
	unsigned int way;

	for (way = 0; way < RETIRED_WAYS; way++)
		if (retired_way(address, way)->address == address)
			return retired_way(address, way);
	return NULL;
}

/* Takes apart "name+0x12/0x345 [module]". */
void lm_symbol_find(struct lm_symbol *symbol, unsigned long address, bool frame)
{
	char *text = symbol->text, *plus, *module;

	if (!lm_address_retired(address))
		print_symbol(text, address, frame);
	else
		strscpy(text, retired_find(address) ? retired_find(address)->text : "",
			sizeof(symbol->text));

	symbol->name = NULL;
	symbol->module = NULL;
	plus = strchr(text, '+');
	if (!plus || sscanf(plus, "+%lx/%lx", &symbol->offset, &symbol->size) != 2)
		return;
	symbol->offset += frame;
	symbol->name = text;
	*plus = '\0';
	module = strchr(plus + 1, '[');
	if (module) {
		*strchrnul(module, ']') = '\0';
		symbol->module = module + 1;
	}
}

/*
 * Returns the value that stands for @address from now on. With @named, the address
 * still has its old meaning, and its name takes the place of the oldest one.
 */
unsigned long lm_address_retire(unsigned long address, bool frame, bool named,
				unsigned long generation)
{
	unsigned long value = LM_RETIRED_MARK << 56 | (generation & 0xffffff) << 32 | (u32)address;
	static char text[KSYM_SYMBOL_LEN];
	struct retired *oldest;
	unsigned int way;

	if (!named || retired_find(value))
		return value;
	oldest = retired_way(value, 0);
	for (way = 1; way < RETIRED_WAYS; way++)
		if (retired_way(value, way)->generation < oldest->generation)
			oldest = retired_way(value, way);
	if (oldest->generation == generation)
		return value;

	print_symbol(text, address, frame);
	if (strlen(text) < sizeof(oldest->text)) {
		*oldest = (struct retired){ .address = value, .generation = generation };
		strscpy(oldest->text, text, sizeof(oldest->text));
	}
	return value;
}

/* Whether the machine's policy lets current, if it has CAP_SYSLOG, see addresses. */
bool lm_addresses_allowed(void)
{
	/* Lockdown is never lowered, and each refusal is logged, so it is asked only until then. */
	static bool locked_down;
	char text[2 * sizeof(long) + 1];

	/* kptr_restrict is not exported, but where it hides a pointer this prints zeros. */
	snprintf(text, sizeof(text), "%pK", &locked_down);
	if (!text[strspn(text, "0 ")])
		return false;
	if (!READ_ONCE(locked_down) && security_locked_down(LOCKDOWN_KCORE))
		WRITE_ONCE(locked_down, true);
	return !READ_ONCE(locked_down);
}

int lm_symbols_init(void)
{
	retired = lm_alloc(sizeof(*retired) << RETIRED_BITS, NUMA_NO_NODE);
	return retired ? 0 : -ENOMEM;
}

void lm_symbols_uninit(void)
{
	vfree(retired);
}
