// SPDX-License-Identifier: GPL-2.0
#include <linux/bitfield.h>
#include <linux/hash.h>
#include <linux/ktime.h>
#include <linux/vmalloc.h>

#include "lib/stack.h"
#include "lib/task.h"
#include "store/sleepers.h"

/* An entry is one word, so nothing is ever torn. A set is a cache line. */
#define ENTRY_PID	GENMASK_ULL(21, 0)
#define ENTRY_SWITCHES	GENMASK_ULL(27, 22)
#define ENTRY_TIME	GENMASK_ULL(63, 28)	/* it wraps after two years */
#define TIME_SHIFT	20
#define WAYS		8

static u64 *entries;
static unsigned int sets_order;
static u64 complete_since;

static u64 *set_of(struct task_struct *task)
{
	return entries + hash_32(task->pid, sets_order) * WAYS;
}

static u64 tag_of(struct task_struct *task)
{
	return FIELD_PREP(ENTRY_PID, task->pid) | FIELD_PREP(ENTRY_SWITCHES, lm_task_switches(task));
}

/* A task that is woken as it goes to sleep leaves its entry behind. */
static bool is_stale(u64 entry)
{
	struct task_struct *task = lm_task_find(FIELD_GET(ENTRY_PID, entry));

	return !task || tag_of(task) != (entry & ~ENTRY_TIME);
}

/* @task is being switched out, and that has been counted. */
void lm_sleepers_add(struct task_struct *task)
{
	u64 now = ktime_get_mono_fast_ns(), *set = set_of(task), old;
	u64 entry = tag_of(task) | FIELD_PREP(ENTRY_TIME, now >> TIME_SHIFT);
	unsigned int i;

	/* The second time round, entries are checked. */
	for (i = 0; i < 2 * WAYS; i++) {
		old = READ_ONCE(set[i % WAYS]);
		if ((!old || FIELD_GET(ENTRY_PID, old) == task->pid || (i >= WAYS && is_stale(old))) &&
		    cmpxchg_relaxed(&set[i % WAYS], old, entry) == old)
			return;
	}
	WRITE_ONCE(complete_since, now);
}

/* When @task went to sleep, to a millisecond, or 0 if that is not known. */
u64 lm_sleepers_start(struct task_struct *task, u64 now, bool forget)
{
	u64 *set = set_of(task), tag = tag_of(task), entry, age;
	unsigned int i;

	for (i = 0; i < WAYS; i++) {
		entry = READ_ONCE(set[i]);
		if ((entry & ~ENTRY_TIME) != tag)
			continue;
		if (forget)
			cmpxchg_relaxed(&set[i], entry, 0);
		/* It may be a little newer than @now. */
		age = ((now >> TIME_SHIFT) + 1 - FIELD_GET(ENTRY_TIME, entry)) & FIELD_MAX(ENTRY_TIME);
		return age > 1 && age < FIELD_MAX(ENTRY_TIME) / 2 ? now - ((age - 1) << TIME_SHIFT) : now;
	}
	return 0;
}

/* From now on, every sleep is added. */
void lm_sleepers_are_complete(void)
{
	WRITE_ONCE(complete_since, ktime_get_ns());
}

/* A sleep that has no entry began no later than this. */
u64 lm_sleepers_complete_since(void)
{
	return lm_params.sleep_probe ? READ_ONCE(complete_since) : ktime_get_mono_fast_ns();
}

int lm_sleepers_init(void)
{
	BUILD_BUG_ON(PID_MAX_LIMIT - 1 > FIELD_MAX(ENTRY_PID));
	sets_order = ilog2(lm_params.max_waits * 4 / WAYS);
	entries = lm_alloc(WAYS * sizeof(*entries) << sets_order, NUMA_NO_NODE);
	return entries ? 0 : -ENOMEM;
}

void lm_sleepers_uninit(void)
{
	vfree(entries);
}
