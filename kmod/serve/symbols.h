/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Names for addresses. Retiring one, and naming one that is retired, need lm_mutex.
 *
 * When code or data goes away, its addresses are "retired": replaced everywhere by a
 * value that no address has, and that keeps the old name for as long as there is room.
 */
#ifndef LM_SYMBOLS_H
#define LM_SYMBOLS_H

#include <linux/kallsyms.h>

struct lm_symbol {
	const char *name, *module;	/* NULL if unknown; they point into text */
	unsigned long offset, size;
	char text[KSYM_SYMBOL_LEN];
};

#define LM_RETIRED_MARK 0x5aUL

static inline bool lm_address_retired(unsigned long address)
{
	return address >> 56 == LM_RETIRED_MARK;
}

void lm_symbol_find(struct lm_symbol *symbol, unsigned long address, bool frame);
unsigned long lm_address_retire(unsigned long address, bool frame, bool named,
				unsigned long generation);
bool lm_addresses_allowed(void);

int lm_symbols_init(void);
void lm_symbols_uninit(void);

#endif
