/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKMOD_TEST_FAKE_H
#define LOCKMOD_TEST_FAKE_H

#define __aligned(bytes)	__attribute__((__aligned__(bytes)))
#define __always_inline		inline __attribute__((__always_inline__))
#define __section(name)		__attribute__((__section__(name)))
#define __weak			__attribute__((__weak__))
#define noinline		__attribute__((__noinline__))

extern long plain_lock;
void callee(void);

#endif
