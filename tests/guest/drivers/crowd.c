// SPDX-License-Identifier: GPL-2.0
/* "crowd": thousands of waiters, which as kernel threads cost far less to start than to fork. */
#include <linux/kthread.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "lmt.h"

#define MAX_TASKS 65536

struct member {
	struct task_struct *task;
	struct mutex *lock;	/* that of the first, who holds it */
	struct mutex own;	/* protects nothing */
	struct completion started;
};

static noinline int lmt_crowd_member(void *data)
{
	struct member *member = data;
	bool holds = member->lock == &member->own;

	if (!holds)
		complete(&member->started);
	mutex_lock(member->lock);
	if (holds) {
		complete(&member->started);
		while (!kthread_should_stop())
			schedule_timeout_idle(60 * HZ);
	}
	mutex_unlock(member->lock);
	return 0;
}

int lmt_crowd(const struct lmt_command *command)
{
	long nr = command->locks + command->waiters, started, i;
	struct member *members, *member;
	int err = 0;

	if (command->locks < 1 || command->waiters < 0 || nr > MAX_TASKS)
		return -EINVAL;
	members = kvcalloc(nr, sizeof(*members), GFP_KERNEL);
	if (!members)
		return -ENOMEM;
	for (started = 0; started < nr; started++) {
		member = &members[started];
		mutex_init(&member->own);
		init_completion(&member->started);
		member->lock = &members[started % command->locks].own;
		member->task = kthread_create(lmt_crowd_member, member, "crowd%ld", started);
		err = PTR_ERR_OR_ZERO(member->task);
		if (err)
			break;
		wake_up_process(get_task_struct(member->task));
		wait_for_completion(&member->started);
	}

	while (!err && !signal_pending(current))
		schedule_timeout_interruptible(MAX_SCHEDULE_TIMEOUT);
	for (i = 0; i < started; i++) {
		kthread_stop(members[i].task);
		put_task_struct(members[i].task);
	}
	kvfree(members);
	return err;
}
