/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKMOD_TEST_FAKE_H
#define LOCKMOD_TEST_FAKE_H

/* For __always_inline. Nothing else is inlined, because of -fno-inline. */
#include <sys/cdefs.h>

extern long plain_lock;
void callee(void);

#endif
