/* SPDX-License-Identifier: GPL-2.0 */
/* What the module's tables and history need of the kernel, for a program with one thread. */
#ifndef SHIM_H
#define SHIM_H

#include <errno.h>
#include <limits.h>
#include <linux/const.h>
#include <linux/types.h>
#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;
typedef __s64 s64;

#define U32_MAX		UINT32_MAX
#define U64_MAX		((u64)UINT64_MAX)
#define BITS_PER_LONG	64
#define BITS_PER_BYTE	8
#define NSEC_PER_MSEC	1000000L
#define NSEC_PER_SEC	1000000000L
#define SZ_1K		1024
#define NUMA_NO_NODE	(-1)

#define ____cacheline_aligned
#define noinline
#define likely(x)	(x)
#define unlikely(x)	(x)
/* One thread has no races. */
#define data_race(x)	(x)
#define READ_ONCE(x)	(x)
#define WRITE_ONCE(x, value) ((x) = (value))
#define BIT_ULL(nr)	(1ULL << (nr))
#define vfree		free

#define container_of(ptr, type, member)	((type *)((void *)(ptr) - offsetof(type, member)))

#define min(a, b)		({ __auto_type a_ = (a); __auto_type b_ = (b); a_ < b_ ? a_ : b_; })
#define max(a, b)		({ __auto_type c_ = (a); __auto_type d_ = (b); c_ > d_ ? c_ : d_; })
#define min_t(type, a, b)	min((type)(a), (type)(b))
#define max_t(type, a, b)	max((type)(a), (type)(b))
#define clamp(x, low, high)	min(max(x, low), high)
#define DIV_ROUND_UP		__KERNEL_DIV_ROUND_UP

#define BIT(n)			(1UL << (n))
#define __ffs(word)		__builtin_ctzl(word)
#define __fls(word)		(BITS_PER_LONG - 1 - __builtin_clzl(word))
#define roundup_pow_of_two(n)	BIT(__fls((n) - 1) + 1)
#define for_each_set_bit(bit, word, size) \
	for (bit = __ffs(*(word) | BIT(size)); bit < (size); \
	     bit = __ffs((*(word) & -BIT(bit + 1)) | BIT(size)))

typedef int atomic_t;
typedef u64 atomic64_t;

#define atomic_read(v)			(*(v))
#define atomic_set(v, n)		(*(v) = (n))
#define atomic_inc(v)			(++*(v))
#define atomic64_inc_return(v)		(++*(v))
#define atomic64_add(n, v)		(*(v) += (n))
#define atomic_fetch_add_relaxed(n, v)	__sync_fetch_and_add(v, n)
#define cmpxchg				__sync_val_compare_and_swap
#define cmpxchg_relaxed			__sync_val_compare_and_swap

#define DEFINE_RT_MUTEX(name)		extern struct rt_mutex name
#define lockdep_assert_held(...)	((void)0)
#define WARN_ON_ONCE(condition)		assert(!(condition))
#define cond_resched()			((void)0)

struct list_head {
	struct list_head *next, *prev;
};

#define LIST_HEAD_INIT(name)		{ &(name), &(name) }
#define list_is_last(entry, head)	((entry)->next == (head))
#define list_next_entry(pos, member)	container_of((pos)->member.next, typeof(*(pos)), member)
#define list_walk(pos, head, member, way) \
	for (struct list_head *at = (head)->way; \
	     at != (head) && (pos = container_of(at, typeof(*pos), member)); at = at->way)
#define list_for_each_entry(pos, head, member)		list_walk(pos, head, member, next)
#define list_for_each_entry_reverse(pos, head, member)	list_walk(pos, head, member, prev)

static inline void list_add(struct list_head *entry, struct list_head *after)
{
	*entry = (struct list_head){ .next = after->next, .prev = after };
	after->next->prev = entry;
	after->next = entry;
}

static inline void list_del(struct list_head *entry)
{
	entry->prev->next = entry->next;
	entry->next->prev = entry->prev;
	*entry = (struct list_head){};
}

#endif
