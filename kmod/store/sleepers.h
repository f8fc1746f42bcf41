/* SPDX-License-Identifier: GPL-2.0 */
/*
 * When each blocked task went to sleep. All of this runs with interrupts off, or in a probe on
 * the scheduler.
 *
 * A task opens a slot as it is switched out, and its waker closes it. Slots are chosen by pid,
 * and neighbouring pids have a cache line each. A wake-up can come just before the switch, and
 * leave the slot open. So a slot also has the task's count of voluntary switches, and is
 * believed only while the task is asleep with that count.
 */
#ifndef LM_SLEEPERS_H
#define LM_SLEEPERS_H

#include <linux/bitfield.h>
#include <linux/sched.h>

#define LM_SLEEPER_PID		GENMASK(21, 0)
#define LM_SLEEPER_OPEN		BIT(22)
#define LM_SLEEPER_SWITCHES	GENMASK(31, 23)
#define LM_SLEEPER_WAYS		8

struct lm_sleeper {
	u32 tag;
	u32 disk;	/* of the bio that it waits for, or 0 */
	u64 start;	/* odd if the sleep began before the load, which this then is */
};

struct lm_sleepers {
	struct lm_sleeper *slots;
	unsigned int mask;
};

extern struct lm_sleepers lm_sleepers;

/* The slot that has the pid of @task, or NULL. */
static __always_inline struct lm_sleeper *lm_sleeper_slot(struct task_struct *task)
{
	unsigned int pid = task->pid, home = pid * (LM_SLEEPER_WAYS / 2) & lm_sleepers.mask, i, tag;

	/* Slots are taken in this order, and are never emptied. */
	for (i = 0; i < LM_SLEEPER_WAYS; i++) {
		tag = READ_ONCE(lm_sleepers.slots[home ^ i].tag);
		if (!tag)
			break;
		if (FIELD_GET(LM_SLEEPER_PID, tag) == pid)
			return &lm_sleepers.slots[home ^ i];
	}
	return NULL;
}

static __always_inline bool lm_sleeper_is_open(struct lm_sleeper *slot)
{
	return slot && READ_ONCE(slot->tag) & LM_SLEEPER_OPEN;
}

/* @disk is that of a bio that the task has submitted since it last slept, or 0. */
void lm_sleeper_open(struct task_struct *task, u32 disk);
void lm_sleeper_open_before_load(struct task_struct *task);
/* These two return whether @task is in the sleep of @slot, and copy that to @sleep. */
bool lm_sleeper_read(struct lm_sleeper *slot, struct task_struct *task, struct lm_sleeper *sleep);
bool lm_sleeper_close(struct lm_sleeper *slot, struct task_struct *task, struct lm_sleeper *sleep);

void lm_sleepers_are_complete(void);
u64 lm_sleepers_complete_since(void);
u64 lm_sleepers_untimed(void);

int lm_sleepers_init(void);
void lm_sleepers_uninit(void);

#endif
