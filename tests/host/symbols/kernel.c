// SPDX-License-Identifier: GPL-2.0
/* With twin.c, stands in for a kernel or a module. The tests find lines by their comments. */

#include "fake.h"

long anchor_data = 1;
long plain_lock = 1;
_Alignas(256) long big_struct[5] = { 1 };
_Alignas(256) long after_padding = 1;

void anchor_code(void)
{
}

static __always_inline void innermost(void)
{
	callee();	/* innermost */
	plain_lock++;
}

static __always_inline void middle(void)
{
	innermost();	/* middle */
}

void outer(void)
{
	middle();	/* outer */
}

void elsewhere(void)
{
	callee();	/* elsewhere */
	plain_lock++;
}

static void same(void)
{
	callee();	/* same in kernel.c */
	plain_lock++;
}

static void differs(void)
{
	callee();	/* differs in kernel.c */
}

void first(void)
{
	same();
	differs();
}
