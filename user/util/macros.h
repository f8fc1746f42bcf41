/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's everyday macros, and units of time. */
#ifndef LOCKMOD_MACROS_H
#define LOCKMOD_MACROS_H

#include <stddef.h>
#include <stdint.h>

#ifndef ARRAY_SIZE
#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))
#endif
#define BIT(n) (1U << (n))
#define container_of(pointer, type, member) ((type *)((char *)(pointer) - offsetof(type, member)))

#define ATTRIBUTE(attribute) __attribute__((attribute))
#ifndef __printf
#define __printf(string, first) ATTRIBUTE(format(printf, string, first))
#endif
#ifndef __aligned
#define __aligned(bytes) ATTRIBUTE(aligned(bytes))
#endif
#define __cleanup(function) ATTRIBUTE(cleanup(function))
#ifndef __noreturn
#define __noreturn _Noreturn
#endif

#define NSEC_PER_USEC	UINT64_C(1000)
#define NSEC_PER_MSEC	UINT64_C(1000000)
#define NSEC_PER_SEC	UINT64_C(1000000000)

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
}

/* Sums and differences that stop at the ends of the range. */
static inline uint64_t add_sat(uint64_t a, uint64_t b)
{
	return a + b < a ? UINT64_MAX : a + b;
}

static inline uint64_t sub_sat(uint64_t a, uint64_t b)
{
	return a > b ? a - b : 0;
}

static inline int compare_u64(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

/* For qsort() and tsearch(), of structs whose first member is a uint64_t. */
static inline int compare_first(const void *a, const void *b)
{
	return compare_u64(*(const uint64_t *)a, *(const uint64_t *)b);
}

#endif
