// SPDX-License-Identifier: GPL-2.0
/* Has namesakes of the static functions in kernel.c. */

#include "fake.h"

static void same(void)
{
	callee();	/* same in twin.c */
	plain_lock++;
}

static void differs(void)
{
	callee();	/* differs in twin.c */
	for (long i = 0; i < plain_lock; i++) {
		callee();
		plain_lock = plain_lock * 1234567 % (i + 1001) + plain_lock / (i + 7654321);
	}
}

void second(void)
{
	same();
	differs();
}

/* Weak, so that it is called in the same way from both files. */
#pragma weak callee
void callee(void)
{
	plain_lock--;
}
