/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Holders that the lock does not name, known by who wakes its waiters.
 *
 * Once a writer queues, new readers wait behind it. So the reader that wakes it has held it
 * up all along, as has the writer that lets a percpu rwsem go. When the sampler finds a wait
 * behind such a holder it asks for that lock's next release, and keeps the waiter-time back
 * as a debt. The wake-up probe fills the release in, and then either the sampler's next visit
 * or the end of the wait charges the debt to whoever it was.
 *
 * Any task may give a semaphore back, or thaw a filesystem. There the release is all that is
 * known, and that task must not be called the holder.
 */
#ifndef LM_RELEASES_H
#define LM_RELEASES_H

#include "sample/profile.h"
#include "store/table.h"

/* A release is named by a handle of so many bits, which is never 0. */
#define LM_RELEASE_BITS 18

struct lm_release {
	atomic_t state;
	unsigned long lock;

	/* The sampler's, while the release is awaited. */
	u64 since, last_seen;		/* when someone was first and last known to wait */
	u64 sampled;			/* the time that it has looked for a candidate */
	unsigned long last_reader;	/* as an rwsem has it; only compared */
	u64 candidate;			/* the digest of the task that the lock hints at */
	struct lm_profile profile;	/* of that task */

	/* The probe's. */
	u64 time;
	unsigned long code_generation;
	struct lm_thread thread;
	struct lm_process process;
	struct lm_stack site;
};

/* How many are awaited. */
extern atomic_t lm_releases_awaited;

/* For the sampler's timer. */
struct lm_release *lm_release_await(unsigned long lock, u64 since, u32 *handle);
void lm_release_sampled(struct lm_release *release);
bool lm_release_keep_filling(u32 handle, u64 now);
void lm_releases_cancel_stale(u64 before);

/* Any context, with interrupts off. */
struct task_struct *lm_percpu_waiting_writer(unsigned int type, unsigned long lock);
bool lm_release_is_awaited(u32 handle);
u32 lm_release_wanted(unsigned long lock);
void lm_release_cancel(u32 handle);
void lm_release_report(u32 handle, const struct lm_stack *site);
struct lm_release *lm_release_get(u32 handle, unsigned long lock);
void lm_release_put(struct lm_release *release);
void lm_release_charge(struct lm_release *release, struct lm_table *table, struct lm_key *key,
		       u64 time, unsigned int samples);
void lm_release_describe(struct lm_release *release, struct lm_holder *holder);

int lm_releases_init(void);
void lm_releases_uninit(void);

#endif
