/* SPDX-License-Identifier: GPL-2.0 */
/* The times in which some CPU's events were lost. */
#ifndef LOCKMOD_PERF_GAPS_H
#define LOCKMOD_PERF_GAPS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Sorted and apart. Too many are joined, which only widens them. Begins as all zeroes. */
struct gaps {
	struct gap {
		uint64_t from, to;
	} *all;
	size_t nr;
};

void gaps_add(struct gaps *gaps, uint64_t from, uint64_t to);
bool gaps_overlap(const struct gaps *gaps, uint64_t from, uint64_t to);

#endif
