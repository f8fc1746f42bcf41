// SPDX-License-Identifier: GPL-2.0
#include <linux/seqlock.h>
#include <linux/vmalloc.h>

#include "lib/code.h"
#include "lib/owner.h"
#include "sample/notes.h"
#include "sample/processes.h"

/* Of each stack, only lm_stack_room() bytes are allocated. */
struct main_holder {
	unsigned int stretch;
	u32 release;		/* the one that will name it, or 0 */
	u64 process;		/* its digest */
	unsigned long code_generation;
	struct lm_holder holder;
};

/* The main holder follows it. */
struct note {
	seqcount_t seq;		/* for wait_seq and the main holder */
	unsigned int wait_seq;
	atomic64_t debt;
	u64 last_visit;
	unsigned long owner;	/* as the lock has it; only compared */
	u64 owner_start;	/* of the task that was seen there, or 0 */
	u64 acquired;		/* the present hold's start, if known, or its first visit */
	u64 hold_slack;		/* how much earlier it may have started */
	bool orphaned;		/* the owner is no longer the holder */

	/* The present stretch. */
	unsigned int stretch;	/* its serial */
	u64 holder, time;
	u64 before;		/* the visit before its first */
	struct lm_profile profile;
};

static void *notes;
static size_t note_size, holder_size, main_size;

static struct note *note_of(struct lm_wait *wait)
{
	return notes + wait->slot * (note_size + main_size);
}

static struct main_holder *main_of(struct note *note)
{
	return (void *)note + note_size;
}

/*
 * A task that dies with the lock leaves its address in it, and a later task may be given
 * that address. Returns whether this has been seen since the lock last changed hands.
 */
bool lm_note_owner(struct lm_wait *wait, const struct lm_wait_snapshot *seen,
		   enum lockmod_reason reason, struct task_struct *owner)
{
	struct note *note = note_of(wait);
	/* A holder that is about to die looks like a handover, though the lock still has it. */
	unsigned long address = (unsigned long)owner ?: lm_owner_address(seen->traits.type, seen->lock);
	bool orphaned = note->orphaned, first = note->wait_seq != seen->seq;

	if (first || address != note->owner) {
		orphaned = first && address && seen->traits.reason == LOCKMOD_REASON_UNKNOWN;
		note->owner = address;
		note->owner_start = 0;
	}
	if (owner) {
		u64 start = READ_ONCE(owner->start_time);

		orphaned |= note->owner_start && start != note->owner_start;
		note->owner_start = start;
	}
	orphaned |= reason == LOCKMOD_REASON_UNKNOWN;
	WRITE_ONCE(note->orphaned, orphaned);
	return orphaned;
}

bool lm_note_lock_orphaned(struct lm_wait *wait, const struct lm_wait_snapshot *seen)
{
	struct note *note = note_of(wait);

	if (!lockmod_type_is(seen->traits.type, LOCKMOD_HAS_OWNER))
		return false;
	return READ_ONCE(note->wait_seq) == seen->seq ? READ_ONCE(note->orphaned) :
	       seen->traits.reason == LOCKMOD_REASON_UNKNOWN;
}

/* Before the first, that is the start of the wait. */
u64 lm_note_last_visit(struct lm_wait *wait, const struct lm_wait_snapshot *seen)
{
	return note_of(wait)->wait_seq == seen->seq ? note_of(wait)->last_visit : seen->start;
}

/*
 * A wait of @holder that ended before this may not be how it got the lock this time. It can
 * have let go and come back with no wait: an rwsem's writer can at any time, by spinning.
 */
u64 lm_note_held_since(struct lm_wait *wait, const struct lm_wait_snapshot *seen,
		       const struct lm_thread *holder)
{
	struct note *note = note_of(wait);
	bool same = note->wait_seq == seen->seq &&
		    note->holder == holder->rec.digest + LOCKMOD_REASON_TASK;

	return same && seen->traits.type == LOCKMOD_TYPE_MUTEX ? note->before :
								 lm_note_last_visit(wait, seen);
}

/* The present stretch is the longest, and the note is being written. */
static void copy_profile(struct note *note)
{
	struct main_holder *main = main_of(note);

	main->holder.sched = note->profile.sched;
	if (!lm_profile_stack(&note->profile))
		return;
	main->holder.stack_time = note->profile.time;
	if (main->holder.stack.rec.digest != note->profile.stack.rec.digest)
		lm_stack_copy(&main->holder.stack, &note->profile.stack);
}

static void update_main(struct note *note, const struct lm_sample *sample)
{
	unsigned long generation = READ_ONCE(lm_code_generation);
	struct main_holder *main = main_of(note);
	const struct lm_key *key = &sample->key;

	if (main->stretch != note->stretch || main->code_generation != generation) {
		main->stretch = note->stretch;
		main->code_generation = generation;
		main->release = sample->release;
		main->process = key->holder_process ? key->holder_process->rec.digest : 0;
		lm_holder_init(&main->holder, key->traits.reason);
		main->holder.evidence = key->traits.evidence;
		lm_holder_set_thread(&main->holder, key->holder);
	}
	if (sample->acquired)
		lm_holder_set_site(&main->holder, key->holder_site);
	main->holder.time = note->time;
	copy_profile(note);
}

/*
 * A visit falls anywhere in a hold, so twice the hold's age is a fair estimate of its length.
 * One that began unseen between two visits is taken to have begun half way.
 */
static void time_hold(struct note *note, const struct lm_sample *sample, u64 last_visit,
		      bool new_wait, struct lm_charge *charge)
{
	if (sample->acquired) {
		note->acquired = sample->acquired;
		note->hold_slack = 0;
	} else if (charge->first) {
		note->hold_slack = lm_elapsed(last_visit, sample->now) / 2;
		note->acquired = sample->now;
		/* It had the lock before this wait began, unless it took it with no wait. */
		if (new_wait && sample->now - last_visit <= sample->first_charge) {
			note->acquired = last_visit;
			note->hold_slack = 0;
		}
	}
	charge->hold_max = lm_elapsed(note->acquired, sample->now);
	charge->hold = 2 * (charge->hold_max + note->hold_slack);
}

/* Returns what the visit is to charge, and in @stretch the serial of its stretch. */
struct lm_charge lm_note_visit(struct lm_wait *wait, const struct lm_wait_snapshot *seen,
			       const struct lm_sample *sample, unsigned int *stretch)
{
	const struct lm_key *key = &sample->key;
	u64 holder = (key->holder ? key->holder->rec.digest : (u64)sample->release << 8) +
		     key->traits.reason;
	u64 last_visit = lm_note_last_visit(wait, seen);
	struct note *note = note_of(wait);
	bool new_wait = note->wait_seq != seen->seq;
	struct lm_charge charge = {
		.time = new_wait ? sample->first_charge : lm_elapsed(last_visit, sample->now) ?: 1,
		.first = new_wait || holder != note->holder,
		.samples = 1,
	};

	if (charge.first) {
		note->stretch++;
		note->holder = holder;
		note->before = last_visit;
		note->time = 0;
		lm_profile_reset(&note->profile);
	}
	note->time += charge.time;
	note->last_visit = sample->now;
	lm_profile_add(&note->profile, key->holder_stack, charge.time);
	lm_profile_add_state(&note->profile, &sample->sched, charge.time);
	if (key->traits.reason == LOCKMOD_REASON_TASK)
		time_hold(note, sample, last_visit, new_wait, &charge);

	if (new_wait || note->time > main_of(note)->holder.time) {
		raw_write_seqcount_begin(&note->seq);
		WRITE_ONCE(note->wait_seq, seen->seq);
		update_main(note, sample);
		raw_write_seqcount_end(&note->seq);
	}
	charge.stretch = note->time;
	*stretch = note->stretch;
	return charge;
}

/*
 * Returns the stack to charge for an IPI's @answer. The request of a stretch's last visit
 * often arrives after the release, and then a stack from earlier in that stretch stands in.
 */
const struct lm_stack *lm_note_answer(struct lm_wait *wait, unsigned int stretch,
				      const struct lm_stack *answer, u64 time)
{
	struct note *note = note_of(wait);

	if (note->stretch != stretch)
		return answer;
	if (!answer->rec.digest)
		return lm_profile_stack(&note->profile);
	lm_profile_add(&note->profile, answer, time);
	if (main_of(note)->stretch == stretch) {
		raw_write_seqcount_begin(&note->seq);
		copy_profile(note);
		raw_write_seqcount_end(&note->seq);
	}
	return answer;
}

/* The release with @handle has come, and may be forgotten before the wait ends. */
void lm_note_release(struct lm_wait *wait, u32 handle, struct lm_release *release)
{
	struct note *note = note_of(wait);
	struct main_holder *main = main_of(note);

	if (main->release != handle)
		return;
	lm_processes_add(&release->process);
	raw_write_seqcount_begin(&note->seq);
	main->release = 0;
	main->process = release->process.rec.digest;
	main->code_generation = READ_ONCE(lm_code_generation);
	lm_release_describe(release, &main->holder);
	raw_write_seqcount_end(&note->seq);
}

/* If the wait turns out to have ended, its end may have missed the debt: take it back. */
void lm_note_keep_debt(struct lm_wait *wait, unsigned int seq, union lm_debt debt)
{
	debt.wait = seq >> 1;
	WRITE_ONCE(wait->indebted, true);
	/* Fully ordered. Pairs with may_owe(): it sees the debt, or we see the wait closed. */
	atomic64_xchg(&note_of(wait)->debt, debt.word);
}

/* Its word is 0 if there is none. */
union lm_debt lm_note_take_debt(struct lm_wait *wait, unsigned int seq)
{
	struct note *note = note_of(wait);
	union lm_debt debt = { .word = atomic64_read(&note->debt) };

	if (!debt.word || debt.wait != (u8)(seq >> 1) ||
	    atomic64_cmpxchg(&note->debt, debt.word, 0) != debt.word)
		debt.word = 0;
	return debt;
}

/* Fills in the holder and its process. Returns false if the wait was never sampled. */
bool lm_note_main_holder(struct lm_wait *wait, unsigned int seq, struct lm_detail *detail)
{
	struct lm_holder *holder = &detail->holder;
	struct note *note = note_of(wait);
	struct main_holder *main = main_of(note);
	unsigned int attempt = 0, begin;
	struct lm_release *release;
	bool ours, stale;
	u64 process;
	u32 handle;

	/* The timer may be on a virtual CPU that is not running, so the tries are bounded. */
	do {
		if (attempt++ == 64)
			return false;
		begin = raw_seqcount_begin(&note->seq);
		ours = READ_ONCE(note->wait_seq) == seq;
		stale = READ_ONCE(main->code_generation) != READ_ONCE(lm_code_generation);
		process = READ_ONCE(main->process);
		handle = READ_ONCE(main->release);
		/* A torn copy is thrown away. */
		data_race(memcpy(holder, &main->holder, holder_size));
	} while (read_seqcount_retry(&note->seq, begin));
	if (!ours)
		return false;

	if (stale) {
		lm_stack_seal(&holder->stack, 0);
		holder->stack_time = 0;
		holder->site_depth = 0;
	}
	release = lm_release_get(handle, wait->lock);
	if (release) {
		lm_release_describe(release, holder);
		detail->holder_process = release->process;
	} else {
		lm_processes_copy(&detail->holder_process, process);
	}
	lm_release_put(release);
	return true;
}

int lm_notes_init(void)
{
	unsigned int slot;

	note_size = offsetof(struct note, profile.stack) + lm_stack_room();
	holder_size = offsetof(struct lm_holder, stack) + lm_stack_room();
	main_size = offsetof(struct main_holder, holder) + holder_size;
	notes = lm_alloc(lm_waits.nr * (note_size + main_size), NUMA_NO_NODE);
	for (slot = 0; notes && slot < lm_waits.nr; slot++)
		seqcount_init(&note_of(lm_wait_at(slot))->seq);
	return notes ? 0 : -ENOMEM;
}

void lm_notes_uninit(void)
{
	vfree(notes);
}
