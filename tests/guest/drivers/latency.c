// SPDX-License-Identifier: GPL-2.0
/* "latency": how long interrupts stay off, from how late a fast timer is. */
#include <linux/hrtimer.h>
#include <linux/ptrace.h>
#include <linux/slab.h>

#include "compat.h"
#include "lmt.h"

#include <asm/irq_regs.h>

#define PERIOD_NS 5000

struct watch {
	struct hrtimer timer;
	u64 count, longest;
	unsigned long ip;
};

static enum hrtimer_restart expire(struct hrtimer *timer)
{
	struct watch *watch = container_of(timer, struct watch, timer);
	ktime_t now = ktime_get();
	u64 late = now - hrtimer_get_expires(timer);

	watch->count++;
	if (late > watch->longest) {
		watch->longest = late;
		watch->ip = get_irq_regs() ? instruction_pointer(get_irq_regs()) : 0;
	}
	hrtimer_set_expires(timer, now + PERIOD_NS);
	return HRTIMER_RESTART;
}

int lmt_latency(const struct lmt_command *command)
{
	struct watch *watch = kzalloc(sizeof(*watch), GFP_KERNEL);

	if (!watch)
		return -ENOMEM;
	hrtimer_setup(&watch->timer, expire, CLOCK_MONOTONIC, HRTIMER_MODE_REL_HARD);
	hrtimer_start(&watch->timer, PERIOD_NS, HRTIMER_MODE_REL_PINNED_HARD);
	schedule_timeout_interruptible(msecs_to_jiffies(command->ms));
	hrtimer_cancel(&watch->timer);
	snprintf(command->result, LMT_RESULT, "count=%llu time=%llu at=%ps\n", watch->count,
		 watch->longest, (void *)watch->ip);
	kfree(watch);
	return 0;
}
