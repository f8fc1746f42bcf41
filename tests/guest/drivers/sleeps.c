// SPDX-License-Identifier: GPL-2.0
/* Sleeps that are no wait for a lock. */
#include <linux/completion.h>
#include <linux/delay.h>
#include <linux/ktime.h>
#include <linux/sched/signal.h>
#include <linux/workqueue.h>

#include "lmt.h"

static struct completion turns[2] = {
	COMPLETION_INITIALIZER(turns[0]), COMPLETION_INITIALIZER(turns[1])
};

static u64 time_runnable(void)
{
#ifdef CONFIG_SCHED_INFO
	return current->sched_info.run_delay;
#else
	return 0;
#endif
}

static noinline void lmt_return(struct completion *turn, long delay_us)
{
	u64 end = delay_us ? ktime_get_ns() + delay_us * NSEC_PER_USEC : 0;

	while (end && ktime_get_ns() < end)
		cpu_relax();
	complete(turn);
}

int lmt_rally(const struct lmt_command *command)
{
	u64 start = ktime_get_ns(), runnable = time_runnable(), ran = current->se.sum_exec_runtime;
	unsigned long sleeps = current->nvcsw;
	bool serves = command->first;
	long round;

	for (round = 0; round < command->rounds; round++) {
		if (serves)
			lmt_return(&turns[0], command->hold_us);
		if (wait_for_completion_killable(&turns[serves]) || fatal_signal_pending(current))
			return -EINTR;
		if (!serves)
			lmt_return(&turns[1], command->hold_us);
	}
	lmt_report(command, current->nvcsw - sleeps,
		   ktime_get_ns() - start - (time_runnable() - runnable) -
		   (current->se.sum_exec_runtime - ran));
	return 0;
}

struct item {
	struct work_struct work;
	struct task_struct *flusher;
	bool stays;
};

static void lmt_work(struct work_struct *work)
{
	struct item *item = container_of(work, struct item, work);

	while (item->stays && !fatal_signal_pending(item->flusher))
		schedule_timeout_idle(HZ / 50);
}

int lmt_flush(const struct lmt_command *command)
{
	struct item item = { .flusher = current, .stays = command->hold_us < 0 };

	if (!cpu_online(command->first))
		return -EINVAL;
	INIT_WORK_ONSTACK(&item.work, lmt_work);
	while (!signal_pending(current)) {
		schedule_work_on(command->first, &item.work);
		flush_work(&item.work);
		msleep_interruptible(command->gap_us / USEC_PER_MSEC);
	}
	destroy_work_on_stack(&item.work);
	return 0;
}
