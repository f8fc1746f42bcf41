/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Books the waits of current in the two tiers: see store/tally.h and store/budget.h.
 *
 * The begin decides where a wait will be counted, so that the end has only to add. The steady
 * state of a storm is inline: a walk to the direct caller, and one lookup in this CPU's tallies.
 * All of it runs in an update.
 */
#ifndef LM_BOOKING_H
#define LM_BOOKING_H

#include "lib/object.h"
#include "lib/task.h"
#include "probe/unwind.h"
#include "store/waits.h"

/* The digest of a tally. The class and the object are left out, since they can change. */
static __always_inline u64 lm_subject_digest(u64 context, unsigned long lock, union lm_traits traits)
{
	return (context + (lock ^ traits.word << BITS_PER_BYTE)) * LM_MIX_A;
}

bool lm_booking_begin_folded(struct lm_tallies *tallies, struct lm_wait *wait, u64 site);
void lm_booking_begin_slowly(struct lm_cpu *cpu, struct lm_buffer *buffer, struct lm_wait *wait,
			     u64 site, unsigned long frame);

/* Returns false unless @wait is a brief one that this CPU has a tally for. */
static __always_inline bool lm_booking_steady(struct lm_update up, struct lm_wait *wait, u64 site)
{
	struct lm_countdown *countdown = &up.cpu->budget.countdowns[lm_countdown_of(site)];
	struct lm_cpu_tally *tally;

	wait->digest = lm_subject_digest(site, wait->lock, wait->traits);
	if (unlikely(countdown->left <= 0))
		return false;
	tally = lm_tally_find(up.buffer->tallies, wait->digest);
	if (likely(tally)) {
		if (tally->subject.refs.object &&
		    unlikely(!lm_object_unchanged(up.buffer->shared->base + tally->subject.refs.object)))
			return false;
		wait->traits = tally->subject.traits;
		wait->refs = tally->subject.refs;
		wait->tally = tally;
		wait->plain_ns = lm_params.stall_ns;
	} else if (!lm_booking_begin_folded(up.buffer->tallies, wait, site)) {
		return false;
	}
	countdown->left--;
	return true;
}

/* Fills in a @wait that is not open yet. It must be inlined in the probe, to unwind from there. */
static __always_inline void lm_booking_begin(struct lm_update up, struct lm_wait *wait,
					     unsigned int type, unsigned long lock)
{
	unsigned long frame = lm_probe_frame();
	u64 site = 0;

	lm_wait_reuse(wait);
	wait->lock = lock;
	wait->traits.word = ((union lm_traits){ .type = type, .cpu = up.cpu->id }).word;
	wait->generation = up.buffer->generation;
	if (likely(up.cpu->budget.storm && !lm_update_nested(up.cpu) &&
		   lm_unwind_to_caller(up.cpu, &wait->stack, frame))) {
		site = lm_context_digest(wait->stack.rec.digest, lm_waiter_digest(current), 0);
		if (likely(lm_booking_steady(up, wait, site)))
			return;
	}
	lm_booking_begin_slowly(up.cpu, up.buffer, wait, site, frame);
}

/* Whether lm_tally_add() to the wait's tally is all that its end has to book. */
static __always_inline bool lm_booking_is_plain(struct lm_update up, struct lm_wait *wait, u64 time)
{
	/* A time that a clock has made negative is not below the limit. */
	return wait->generation == up.buffer->generation && time < wait->plain_ns;
}

void lm_booking_end_slowly(struct lm_cpu *cpu, struct lm_buffer *buffer, struct lm_wait *wait,
			   u64 time, u64 spin, bool aborted);

/* Books any @wait that has been closed. Afterwards its refs are those of this window. */
static __always_inline void lm_booking_end(struct lm_cpu *cpu, struct lm_buffer *buffer,
					   struct lm_wait *wait, u64 time, u64 spin, bool aborted)
{
	struct lm_spill *spill = NULL;

	/* The usual case in a flood of locks. */
	if (!wait->tally && !wait->sample && wait->generation == buffer->generation &&
	    time < lm_params.stall_ns)
		spill = lm_tallies_next_spill(lm_own_tallies(cpu, buffer), time);
	if (spill)
		*spill = (struct lm_spill){ { wait->lock, wait->traits, wait->refs }, time, spin, aborted };
	else
		lm_booking_end_slowly(cpu, buffer, wait, time, spin, aborted);
}

bool lm_booking_admits_stall(struct lm_cpu *cpu, struct lm_buffer *buffer, struct lm_wait *wait,
			     u64 time);
struct lm_detail *lm_booking_reserve_stall(struct lm_buffer *buffer, u64 time);
void lm_booking_describe(struct lm_buffer *buffer, struct lm_wait *wait, u64 time, bool aborted,
			 struct lm_detail *detail);

#endif
