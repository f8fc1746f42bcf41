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
	u32 mult, shift;
	u64 cycle_last, shifted_ns, base;
} ____cacheline_aligned;

extern struct lm_clock lm_clock;

/* Any context. It agrees with ktime_get_mono_fast_ns(). */
static __always_inline u64 lm_now(void)
{
	/* Pairs with the release in update(). */
	unsigned int seq = LM_READS_CYCLES ? smp_load_acquire(&lm_clock.seq) : 1;
	u64 cycles, now;

	if (unlikely(seq & 1))
		return ktime_get_mono_fast_ns();
	cycles = lm_arch_cycles() - READ_ONCE(lm_clock.cycle_last);
	now = READ_ONCE(lm_clock.base) +
	      ((cycles * READ_ONCE(lm_clock.mult) + READ_ONCE(lm_clock.shifted_ns)) >>
	       READ_ONCE(lm_clock.shift));
	/* Pairs with the barrier in update(). */
	smp_rmb();
	/* The product could overflow after so many cycles, or if this CPU's counter is behind. */
	if (unlikely(READ_ONCE(lm_clock.seq) != seq || cycles > U32_MAX))
		return ktime_get_mono_fast_ns();
	return now;
}

int lm_clock_init(void);
void lm_clock_uninit(void);

#endif
