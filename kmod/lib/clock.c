// SPDX-License-Identifier: GPL-2.0
/* Keeps the copy of the timekeeper's terms that lm_now() uses. */
#include <linux/pvclock_gtod.h>
#include <linux/timekeeper_internal.h>

#include "lib/clock.h"

struct lm_clock lm_clock = { .seq = 1 };

/* It runs under the timekeeper's lock, at each of its updates and changes of clocksource. */
static int update(struct notifier_block *block, unsigned long was_set, void *timekeeper)
{
	const struct tk_read_base *mono = &((struct timekeeper *)timekeeper)->tkr_mono;
	unsigned int seq = lm_clock.seq | 1;

	WRITE_ONCE(lm_clock.seq, seq);
	/* Pairs with the barrier in lm_now(). */
	smp_wmb();
	if (!lm_arch_clock_is_cycles(mono->clock))
		return NOTIFY_DONE;
	WRITE_ONCE(lm_clock.mult, mono->mult);
	WRITE_ONCE(lm_clock.shift, mono->shift);
	WRITE_ONCE(lm_clock.offset, mono->xtime_nsec - mono->cycle_last * mono->mult);
	WRITE_ONCE(lm_clock.base, mono->base);
	/* Pairs with the acquire in lm_now(). */
	smp_store_release(&lm_clock.seq, seq + 1);
	return NOTIFY_OK;
}

static struct notifier_block notifier = { .notifier_call = update };

int lm_clock_init(void)
{
	return LM_READS_CYCLES ? pvclock_gtod_register_notifier(&notifier) : 0;
}

void lm_clock_uninit(void)
{
	if (LM_READS_CYCLES)
		pvclock_gtod_unregister_notifier(&notifier);
}
