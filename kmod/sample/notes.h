/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the visits to each open wait have found: above all its main holder, the one with
 * the longest stretch. A stretch is a run of visits that found the same holder.
 */
#ifndef LM_NOTES_H
#define LM_NOTES_H

#include "sample/releases.h"
#include "store/waits.h"

/* One visit. */
struct lm_sample {
	struct lm_key key;
	struct lm_sched sched;
	u64 now;
	u64 first_charge;	/* what it stands for if the wait has had none */
	u64 acquired;		/* when the holder took the lock, or 0 */
	u32 release;		/* the one that will name the holder, or 0 */
};

/* Waiter-time that awaits a release. It is one word, so that exactly one side takes it. */
union lm_debt {
	struct {
		u64 us : 26, samples : 12, release : LM_RELEASE_BITS, wait : 8;
	};
	u64 word;
};

/* For the sampler's timer. */
bool lm_note_owner(struct lm_wait *wait, const struct lm_wait_snapshot *seen,
		   enum lockmod_reason reason, struct task_struct *owner);
u64 lm_note_last_visit(struct lm_wait *wait, const struct lm_wait_snapshot *seen);
u64 lm_note_held_since(struct lm_wait *wait, const struct lm_wait_snapshot *seen,
		       const struct lm_thread *holder);
struct lm_charge lm_note_visit(struct lm_wait *wait, const struct lm_wait_snapshot *seen,
			       const struct lm_sample *sample, unsigned int *stretch);
const struct lm_stack *lm_note_answer(struct lm_wait *wait, unsigned int stretch,
				      const struct lm_stack *answer, u64 time);
void lm_note_release(struct lm_wait *wait, u32 handle, struct lm_release *release);
void lm_note_keep_debt(struct lm_wait *wait, unsigned int seq, union lm_debt debt);

/* Any context. @seq is that of the wait while it was open. */
union lm_debt lm_note_take_debt(struct lm_wait *wait, unsigned int seq);
bool lm_note_lock_orphaned(struct lm_wait *wait, const struct lm_wait_snapshot *seen);
bool lm_note_main_holder(struct lm_wait *wait, unsigned int seq, struct lm_detail *detail);

int lm_notes_init(void);
void lm_notes_uninit(void);

#endif
