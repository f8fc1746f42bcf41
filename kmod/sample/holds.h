/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Holds: the recent history of each lock that tasks wait for. A hold is a run of looks that found
 * the same holder, and each look stands for the time since the one before. Holds come from one
 * pool, which reuses the one that was needed longest ago, so they are known by handles.
 *
 * A lock that names no holder gets the name from its release. Once a writer queues, new readers
 * wait behind it. So the reader that wakes it has held it up all along, as has the writer that
 * lets a percpu rwsem go. Such a hold is "awaited" until the wake-up probe fills the name in. Any
 * task may give a semaphore back, or thaw a filesystem. There the release is all that is known,
 * and that task must not be called the holder.
 */
#ifndef LM_HOLDS_H
#define LM_HOLDS_H

#include <linux/seqlock.h>

#include "sample/ipi.h"
#include "sample/profile.h"
#include "store/table.h"

/* What one look found the holder doing. */
struct lm_sample {
	struct lm_sched sched;
	bool has_site;		/* the hold's site is known to be where it took the lock this time */
	u64 age;		/* the hold was at least so old */
	struct lm_stack *stack;
};

struct lm_hold {
	atomic_long_t state;	/* the handle, and how far the release has come */
	unsigned long lock;
	unsigned long previous;	/* the handle of the lock's hold before this one */
	struct list_head lru;
	u64 identity;		/* a look that finds another starts a new hold */
	u64 from, to;		/* the look before its first, and its last */
	u64 first_look;		/* by then the holder had the lock */
	u64 acquired, slack;	/* when it had the lock for certain, and about how much earlier */
	u64 site_since;		/* a wait that ended earlier may not be how it got the lock */
	u8 type, reason;	/* the reason stands unless a release gives a name */

	/* From the start if the lock names a task, and otherwise the probe's to write. */
	u64 released;
	unsigned long site_generation;
	struct lm_thread thread;	/* in a handover, the next holder; its size may be 0 */
	struct lm_process process;
	struct lm_stack *site;		/* where it took the lock, or let it go */

	/* The samples, which the watch takes. The stack of the last may come later than its look. */
	seqcount_t seq;			/* for the site and the profile */
	unsigned long code_generation;
	u64 sampled;			/* the digest of their thread, which may be only a candidate */
	u64 settled;			/* the looks up to then are charged as @ready */
	struct lm_sample ready, last;
	struct lm_profile profile;

	/* The request for the last sample's stack. */
	struct list_head asking;
	struct lm_ipi_cookie cookie;
	u64 asked_at, asked_for;
	unsigned long switches;
	pid_t tid;
};

/* Whether the lock's owner field names @tid. A waiter that has just got the lock is seen so. */
static inline bool lm_hold_is_by(const struct lm_hold *hold, u32 tid)
{
	return hold->reason == LOCKMOD_REASON_TASK && hold->thread.task.tid == tid;
}

/* Whether the wake-up probe has anything to look for. It changes at most once a second. */
extern atomic_t lm_releases_awaited;

/* For the sampler. */
struct lm_hold *lm_hold_new(unsigned long lock);
unsigned long lm_hold_publish(struct lm_hold *hold, bool awaited);
void lm_hold_keep(struct lm_hold *hold);
void lm_hold_charge(struct lm_hold *hold, struct lm_table *table, struct lm_key key,
		    struct lm_charge charge, u64 end, bool whole);
void lm_releases_want(u64 now);
void lm_releases_rest(u64 before);

/* Any context, with interrupts off. Except in the sampler, a hold can be reused at any time. */
struct lm_hold *lm_hold_get(unsigned long handle);
u64 lm_hold_overlap(const struct lm_hold *hold, u64 from, u64 to, u64 end);
bool lm_hold_describe(unsigned long handle, u64 time, struct lm_detail *detail);

bool lm_release_is_awaited(unsigned long handle);
bool lm_release_is_filling(unsigned long handle);
void lm_release_cancel(unsigned long handle);
void lm_release_report(unsigned long handle, const struct lm_stack *site);

int lm_holds_init(void);
void lm_holds_uninit(void);

#endif
