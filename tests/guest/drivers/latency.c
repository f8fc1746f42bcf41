// SPDX-License-Identifier: GPL-2.0
/* "latency": how long interrupts stay off, from how late a fast timer is. */
#include <linux/hrtimer.h>
#include <linux/ptrace.h>
#include <linux/slab.h>
#include <linux/stacktrace.h>

#include "compat.h"
#include "lmt.h"

#include <asm/irq_regs.h>

#define PERIOD_NS	5000
#define SHOWN_FRAMES	6

struct watch {
	struct hrtimer timer;
	u64 count, longest;
	unsigned long ip, frames[24];
	unsigned int nr_frames;
};

static enum hrtimer_restart expire(struct hrtimer *timer)
{
	struct watch *watch = container_of(timer, struct watch, timer);
	u64 late = ktime_get() - hrtimer_get_expires(timer);

	watch->count++;
	if (late > watch->longest) {
		watch->longest = late;
		watch->ip = get_irq_regs() ? instruction_pointer(get_irq_regs()) : 0;
		watch->nr_frames = stack_trace_save(watch->frames, ARRAY_SIZE(watch->frames), 0);
	}
	hrtimer_set_expires(timer, ktime_get() + PERIOD_NS);
	return HRTIMER_RESTART;
}

static void report(char *result, const struct watch *watch)
{
	unsigned int first = 0, i;
	int len;

	while (first < watch->nr_frames && watch->frames[first] != watch->ip)
		first++;
	len = scnprintf(result, LMT_RESULT, "count=%llu time=%llu at=", watch->count, watch->longest);
	for (i = first; i < min(watch->nr_frames, first + SHOWN_FRAMES); i++)
		len += scnprintf(result + len, LMT_RESULT - len, "%ps,", (void *)watch->frames[i]);
	scnprintf(result + len, LMT_RESULT - len, "\n");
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
	report(command->result, watch);
	kfree(watch);
	return 0;
}
