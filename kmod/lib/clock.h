/* SPDX-License-Identifier: GPL-2.0 */
/*
 * CLOCK_MONOTONIC for the probes.
 *
 * While the kernel itself keeps time by the CPU's counter, the same sum is done inline from a
 * copy of the timekeeper's terms, as in the vDSO. That spares each event an indirect call.
 */
#ifndef LM_CLOCK_H
#define LM_CLOCK_H

#include <linux/ktime.h>

#include "compat.h"

struct lm_clock {
	unsigned int seq;	/* odd while the rest is being written, or does not apply */
	u32 shift;
	u64 mult, base;
	u64 offset;		/* what cycles * mult lacks to be the shifted time since base */
} ____cacheline_aligned;

extern struct lm_clock lm_clock;

/* Any context. It agrees with ktime_get_mono_fast_ns(). */
static __always_inline u64 lm_now(void)
{
	/* Pairs with the release in update(). */
	unsigned int seq = LM_READS_CYCLES ? smp_load_acquire(&lm_clock.seq) : 1;
	s64 shifted;
	u64 now;

	if (unlikely(seq & 1))
		return ktime_get_mono_fast_ns();
	/* Terms that are torn are thrown away. */
	shifted = data_race(lm_arch_cycles() * lm_clock.mult + lm_clock.offset);
	now = data_race(lm_clock.base + ((u64)shifted >> lm_clock.shift));	/* likewise */
	/* Pairs with the barrier in update(). */
	smp_rmb();
	/* It is negative if this CPU's counter is behind, or the timekeeper has stalled for minutes. */
	if (unlikely(shifted < 0 || READ_ONCE(lm_clock.seq) != seq))
		return ktime_get_mono_fast_ns();
	return now;
}

int lm_clock_init(void);
void lm_clock_uninit(void);

#endif
