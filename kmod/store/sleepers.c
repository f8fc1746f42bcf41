// SPDX-License-Identifier: GPL-2.0
#include <linux/ktime.h>
#include <linux/vmalloc.h>

#include "lib/clock.h"
#include "lib/stack.h"
#include "lib/task.h"
#include "store/sleepers.h"

struct lm_sleepers lm_sleepers __read_mostly;

/* These are written only when a sleep finds no slot. */
static u64 complete_since ____cacheline_aligned;
static atomic64_t untimed;

static __always_inline u32 open_tag(struct task_struct *task)
{
	return task->pid | LM_SLEEPER_OPEN | (u32)READ_ONCE(task->nvcsw) << __bf_shf(LM_SLEEPER_SWITCHES);
}

/*
 * A task can sleep several times while it submits one bio, and all of those are on one disk. So a
 * slot that was closed in a submission has a count of all switches, and the disk is kept if the
 * next switch is in a submission too. Being preempted could have hidden a new bio.
 */
static __always_inline u32 closed_tag(struct task_struct *task, unsigned long switches)
{
	return task->pid | (u32)switches << __bf_shf(LM_SLEEPER_SWITCHES);
}

static bool is_stale(u32 tag)
{
	struct task_struct *task = lm_task_find(FIELD_GET(LM_SLEEPER_PID, tag));

	return !task || open_tag(task) != tag;
}

static noinline struct lm_sleeper *claim(struct task_struct *task)
{
	unsigned int home = task->pid * (LM_SLEEPER_WAYS / 2) & lm_sleepers.mask, i;
	struct lm_sleeper *slot;
	u32 tag;

	/* The second time round, open slots are checked. */
	for (i = 0; i < 2 * LM_SLEEPER_WAYS; i++) {
		slot = &lm_sleepers.slots[home ^ i % LM_SLEEPER_WAYS];
		tag = READ_ONCE(slot->tag);
		/* Pairs with the cmpxchg in lm_sleeper_close(): the last sleep has been read. */
		if ((!(tag & LM_SLEEPER_OPEN) || (i >= LM_SLEEPER_WAYS && is_stale(tag))) &&
		    cmpxchg(&slot->tag, tag, open_tag(task)) == tag)
			return slot;
	}
	WRITE_ONCE(complete_since, lm_now());
	atomic64_inc(&untimed);
	return NULL;
}

/* @task is being switched out, and that has been counted. Nobody reads the slot until it is off. */
void lm_sleeper_open(struct task_struct *task, u32 disk)
{
	struct lm_sleeper *slot = lm_sleeper_slot(task);
	u32 tag = slot ? READ_ONCE(slot->tag) : 0;
	bool same_bio = !disk && task->bio_list && tag == closed_tag(task, task->nvcsw + task->nivcsw - 1);

	if (unlikely(FIELD_GET(LM_SLEEPER_PID, tag) != task->pid || !slot ||
		     cmpxchg_relaxed(&slot->tag, tag, open_tag(task)) != tag)) {
		slot = claim(task);
		if (!slot)
			return;
		same_bio = false;
	}
	if (!same_bio)
		WRITE_ONCE(slot->disk, disk);
	WRITE_ONCE(slot->start, lm_now() & ~1ULL);
}

/* Before the probes are attached. If @task has woken since it was seen asleep, the slot is stale. */
void lm_sleeper_open_before_load(struct task_struct *task)
{
	struct lm_sleeper *slot = claim(task);

	if (slot)
		slot->start = ktime_get_ns() | 1;
}

static __always_inline bool read_slot(struct lm_sleeper *slot, struct task_struct *task,
				      struct lm_sleeper *sleep)
{
	if (!lm_task_sleep_state(task))
		return false;
	/* As in try_to_wake_up(): a task is on its CPU before it leaves its run queue. */
	smp_rmb();
	if (lm_task_on_cpu(task))
		return false;
	sleep->tag = READ_ONCE(slot->tag);
	sleep->disk = READ_ONCE(slot->disk);
	sleep->start = READ_ONCE(slot->start);
	return sleep->tag == open_tag(task) && sleep->start > task->start_time;
}

bool lm_sleeper_read(struct lm_sleeper *slot, struct task_struct *task, struct lm_sleeper *sleep)
{
	return read_slot(slot, task, sleep);
}

/* For the waker. If this returns true, it has the pi_lock of @task, which so cannot run or exit. */
bool lm_sleeper_close(struct lm_sleeper *slot, struct task_struct *task, struct lm_sleeper *sleep)
{
	bool slept = read_slot(slot, task, sleep);
	/* A count that is in the past is never that of the next switch. */
	unsigned long switches = READ_ONCE(task->nvcsw) + READ_ONCE(task->nivcsw) - !slept;
	u32 tag = slept ? sleep->tag : READ_ONCE(slot->tag);

	if (slept && sleep->disk && !task->bio_list)
		WRITE_ONCE(slot->disk, 0);
	/* A closed tag is never 0, since an idle task does not sleep. */
	if (slept || FIELD_GET(LM_SLEEPER_PID, tag) == task->pid)
		cmpxchg_release(&slot->tag, tag, closed_tag(task, switches));
	return slept;
}

/* From now on, every sleep is added. */
void lm_sleepers_are_complete(void)
{
	WRITE_ONCE(complete_since, ktime_get_ns());
}

/* An uninterruptible sleep that has no slot began no later than this. */
u64 lm_sleepers_complete_since(void)
{
	return lm_params.sleep_probe ? READ_ONCE(complete_since) : lm_now();
}

u64 lm_sleepers_untimed(void)
{
	return atomic64_read(&untimed);
}

int lm_sleepers_init(void)
{
	unsigned int nr = lm_params.max_waits * 4;

	BUILD_BUG_ON(PID_MAX_LIMIT - 1 > FIELD_MAX(LM_SLEEPER_PID));
	lm_sleepers.mask = nr - 1;
	lm_sleepers.slots = lm_alloc(nr * sizeof(struct lm_sleeper), NUMA_NO_NODE);
	return lm_sleepers.slots ? 0 : -ENOMEM;
}

void lm_sleepers_uninit(void)
{
	vfree(lm_sleepers.slots);
}
