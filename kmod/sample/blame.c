// SPDX-License-Identifier: GPL-2.0
/*
 * Charges waiter-time to whoever holds the lock while it passes.
 *
 * A visit charges the time since the wait's last one. The first charges a whole round,
 * which makes up for the waits that end unseen. A holder that sleeps is unwound on the
 * spot. For one that runs, the charge is set aside until its CPU has sent the stack.
 *
 * Unless it says otherwise, everything here runs in the sampler's timer, which is the
 * only writer of blame rows in the current shared table.
 */
#include <linux/ktime.h>
#include <linux/seqlock.h>
#include <linux/vmalloc.h>

#include "lib/code.h"
#include "lib/owner.h"
#include "lib/task.h"
#include "sample/blame.h"
#include "sample/ipi.h"
#include "sample/profile.h"
#include "store/waits.h"

#define MAX_DEFERRED		256
/* How long a CPU has to answer. With interrupts off, it may never. */
#define PATIENCE_NS		(50 * NSEC_PER_MSEC)
#define ORPHANED		((struct task_struct *)1)

/*
 * What the visits to one wait have found. A stretch is a run of visits that found the same
 * holder. Only note_size bytes are allocated, and a holder follows them: that of the
 * longest stretch.
 */
struct note {
	seqcount_t seq;		/* for wait_seq, code_generation and that holder */
	unsigned int wait_seq;
	unsigned int stretches;
	unsigned long code_generation;
	u64 last_visit;
	u64 owner_start;
	struct task_struct *owner;	/* only compared; ORPHANED once a holder has died */
	u64 holder, stretch;	/* the present stretch, and its length */
	struct lm_profile profile;	/* likewise */
};

struct charge {
	u64 time, stretch;
	bool first;		/* of its stretch */
};

struct deferred {
	struct lm_row *row;	/* the one that it goes to if no stack comes */
	struct charge charge;
	struct lm_ipi_cookie cookie;
	u64 asked_at;
	unsigned int slot, stretches;
};

/* Each list belongs to one shared table, and goes to the drain with it. */
static struct deferrals {
	unsigned int nr;
	struct deferred list[MAX_DEFERRED];
	struct lm_stack scratch;
} deferrals[2];

/* The sleeping holders of this tick, so that each is unwound once. */
static struct {
	struct task_struct *task;
	unsigned long switches;
	struct lm_stack stack;
} unwound[LM_UNWINDS_PER_TICK];

static struct lm_stack waiter_stack;
static struct lm_raw_stack raw_stack;
static void *notes;
static size_t note_size, holder_size;

static struct deferrals *deferrals_of(struct lm_table *table)
{
	return &deferrals[table - lm_shared_tables];
}

static struct note *note_at(unsigned int slot)
{
	return notes + slot * (note_size + holder_size);
}

static struct lm_holder *main_holder(struct note *note)
{
	return (void *)note + note_size;
}

/* The present stretch is the longest, and the note is being written. */
static void note_copy_profile(struct note *note)
{
	struct lm_holder *main = main_holder(note);

	main->stack_time = note->profile.time;
	if (main->stack.rec.digest != note->profile.stack.rec.digest)
		lm_stack_copy(&main->stack, &note->profile.stack);
	WRITE_ONCE(note->code_generation, note->profile.code_generation);
}

/*
 * A task that dies with the lock leaves its address in it, and a later task may be given
 * that address. Returns whether this has been seen to happen during the wait.
 */
static bool note_owner(struct note *note, const struct lm_wait_snapshot *seen, enum lockmod_reason reason,
		       struct task_struct *owner)
{
	struct task_struct *last = note->wait_seq == seen->seq ? note->owner : NULL;
	u64 start = owner ? READ_ONCE(owner->start_time) : 0;
	bool orphaned = reason == LOCKMOD_REASON_UNKNOWN ||
			seen->traits.reason == LOCKMOD_REASON_UNKNOWN || last == ORPHANED ||
			(owner && owner == last && start != note->owner_start);

	/* A holder that is about to die looks like a handover, so it is remembered through one. */
	WRITE_ONCE(note->owner, orphaned ? ORPHANED : owner ?: last);
	if (owner)
		note->owner_start = start;
	return orphaned;
}

/* Any context. */
bool lm_blame_lock_orphaned(struct lm_wait *wait, const struct lm_wait_snapshot *seen)
{
	struct note *note = note_at(wait->slot);

	if (!lockmod_type_is(seen->traits.type, LOCKMOD_HAS_OWNER))
		return false;
	return seen->traits.reason == LOCKMOD_REASON_UNKNOWN ||
	       (READ_ONCE(note->wait_seq) == seen->seq && READ_ONCE(note->owner) == ORPHANED);
}

static struct charge note_visit(struct note *note, struct lm_tick *tick,
				const struct lm_wait_snapshot *seen, const struct lm_key *key)
{
	u64 age = max_t(s64, tick->now - seen->start, 0);
	u64 holder = key->holder ? key->holder->rec.digest : key->traits.reason;
	struct lm_holder *main = main_holder(note);
	struct charge charge;

	raw_write_seqcount_begin(&note->seq);
	if (note->wait_seq == seen->seq) {
		charge.time = max_t(s64, tick->now - note->last_visit, 1);
	} else {
		/* After a late tick, a young wait must not answer for all of the gap. */
		charge.time = min(tick->round, age + tick->usual_round);
		WRITE_ONCE(note->wait_seq, seen->seq);
		note->holder = LOCKMOD_REASON_NO_OWNER;
		main->reason = LOCKMOD_REASON_NO_OWNER;
		main->time = 0;
	}
	charge.first = holder != note->holder;
	charge.stretch = charge.time + (charge.first ? 0 : note->stretch);
	note->last_visit = tick->now;
	note->holder = holder;
	note->stretch = charge.stretch;
	if (charge.first) {
		note->stretches++;
		lm_profile_reset(&note->profile);
	}
	lm_profile_add(&note->profile, key->holder_stack, charge.time);

	if (charge.stretch > main->time) {
		main->reason = key->traits.reason;
		if (key->holder)
			main->thread = *key->holder;
		main->time = charge.stretch;
		note_copy_profile(note);
	}
	raw_write_seqcount_end(&note->seq);
	return charge;
}

/* Probe context, at the end of @wait. Returns false if it was never sampled. */
bool lm_blame_main_holder(struct lm_wait *wait, struct lm_holder *holder)
{
	struct note *note = note_at(wait->slot);
	unsigned int attempt, seq;
	bool ours, stale;

	if (!lockmod_type_is(wait->traits.type, LOCKMOD_HAS_OWNER))
		return false;
	/* The timer may be on a virtual CPU that is not running, so the tries are bounded. */
	for (attempt = 0; attempt < 64; attempt++) {
		seq = raw_seqcount_begin(&note->seq);
		ours = READ_ONCE(note->wait_seq) == wait->seq;
		stale = READ_ONCE(note->code_generation) != READ_ONCE(lm_code_generation);
		/* A torn copy is thrown away. */
		data_race(memcpy(holder, main_holder(note), holder_size));
		if (read_seqcount_retry(&note->seq, seq))
			continue;
		if (stale) {
			lm_stack_seal(&holder->stack, 0);
			holder->stack_time = 0;
		}
		return ours;
	}
	return false;
}

static void book(struct lm_row *row, const struct charge *charge)
{
	lm_stats_merge(&row->stats, &(struct lm_stats){
		.count = charge->first,
		.time = charge->time,
		.min = charge->time,
		.max = charge->stretch,
		.samples = 1,
	});
}

static void book_deferred(struct lm_table *table, const struct deferred *deferred,
		   const struct lm_stack *stack)
{
	struct lm_key key;

	lm_row_key(table->base, deferred->row, &key);
	key.holder_stack = stack;
	book(lm_table_get_shared(table, deferred->row->rec.kind, &key), &deferred->charge);
}

/*
 * Returns the stack to charge. The request of a stretch's last visit often arrives after
 * the release, and then the stack from earlier in that stretch stands in.
 */
static const struct lm_stack *note_answer(const struct deferred *deferred,
					  const struct lm_stack *answer)
{
	struct note *note = note_at(deferred->slot);

	if (note->stretches != deferred->stretches)
		return answer;
	if (!answer->rec.digest)
		return lm_profile_stack(&note->profile);
	lm_profile_add(&note->profile, answer, deferred->charge.time);
	if (note->stretch == main_holder(note)->time &&
	    note->holder == main_holder(note)->thread.rec.digest) {
		raw_write_seqcount_begin(&note->seq);
		note_copy_profile(note);
		raw_write_seqcount_end(&note->seq);
	}
	return answer;
}

void lm_blame_start(struct lm_tick *tick, struct lm_table *table)
{
	struct deferrals *ours = deferrals_of(table);
	unsigned int kept = 0, i;

	*tick = (struct lm_tick){ .table = table, .now = ktime_get_mono_fast_ns() };

	for (i = 0; i < ours->nr; i++) {
		struct deferred *deferred = &ours->list[i];

		if (!lm_ipi_done(&deferred->cookie) &&
		    tick->now - deferred->asked_at < PATIENCE_NS) {
			ours->list[kept++] = *deferred;
			continue;
		}
		lm_ipi_stack(&deferred->cookie, &ours->scratch);
		book_deferred(table, deferred, note_answer(deferred, &ours->scratch));
	}
	ours->nr = kept;
}

void lm_blame_finish(struct lm_tick *tick)
{
	lm_ipi_send();
	tick->deferred = deferrals_of(tick->table)->nr;
}

/* For the drain, once every update has left @table. */
void lm_blame_collect(struct lm_table *table)
{
	struct deferrals *old = deferrals_of(table);

	while (old->nr) {
		struct deferred *deferred = &old->list[--old->nr];

		lm_ipi_stack(&deferred->cookie, &old->scratch);
		book_deferred(table, deferred, &old->scratch);
	}
}

/*
 * The stack of a holder that is switched out, if it stayed so since before it was seen
 * to hold the lock. The tick has room for one more.
 */
static const struct lm_stack *sleeping_stack(struct lm_tick *tick, const struct lm_key *key,
					     struct task_struct *owner)
{
	unsigned long switches = lm_task_switches(owner);
	struct task_struct *again;
	unsigned int i;

	for (i = 0; i < tick->unwound; i++)
		if (unwound[i].task == owner && unwound[i].switches == switches)
			break;
	if (i == tick->unwound) {
		tick->unwound++;
		unwound[i].task = owner;
		unwound[i].switches = switches;
		lm_stack_save_task(&unwound[i].stack, owner, switches, &raw_stack);
	}
	lm_owner_find(key->traits.type, key->lock, &again);
	return again == owner && lm_task_stayed_out(owner, switches) ? &unwound[i].stack : NULL;
}

/* Books the charge, or sets it aside if a stack can still be had of @running. */
static void charge_holder(struct lm_tick *tick, struct lm_wait *wait, const struct lm_wait_snapshot *seen,
			  const struct lm_key *key, struct task_struct *running)
{
	struct deferrals *ours = deferrals_of(tick->table);
	struct deferred deferred = {
		.row = lm_table_get_shared(tick->table, LOCKMOD_ROW_BLAME, key),
		.charge = note_visit(note_at(wait->slot), tick, seen, key),
		.asked_at = tick->now,
		.slot = wait->slot,
	};

	deferred.stretches = note_at(wait->slot)->stretches;
	if (running && ours->nr < MAX_DEFERRED &&
	    lm_ipi_queue(running, key->traits.type, key->lock, &deferred.cookie))
		ours->list[ours->nr++] = deferred;
	else
		book(deferred.row, &deferred.charge);
}

/*
 * Unwinds at most one holder, and the tick must have room for it. Returns false if the wait
 * need not be watched.
 */
bool lm_blame_visit(struct lm_tick *tick, struct lm_wait *wait)
{
	struct lm_thread thread, holder;
	struct lm_key key = { .stack = &waiter_stack, .thread = &thread };
	struct task_struct *owner;
	struct lm_wait_snapshot seen;

	/* A slot that is claimed and not open may be about to be, so it stays watched. */
	if (!lm_wait_read(wait, &seen))
		return true;
	if (!lockmod_type_is(seen.traits.type, LOCKMOD_HAS_OWNER))
		return false;

	key.lock = seen.lock;
	key.traits = seen.traits;
	key.task = seen.task;
	key.traits.reason = lm_owner_blocking(seen.task, seen.traits.type, seen.lock, &owner);
	lm_stack_copy(&waiter_stack, &wait->stack);
	if (!lm_wait_still_open(wait, seen.seq))
		return true;

	lm_waiter_describe(&thread, seen.task);
	if (note_owner(note_at(wait->slot), &seen, key.traits.reason, owner)) {
		key.traits.reason = LOCKMOD_REASON_UNKNOWN;
		owner = NULL;
	}
	if (owner) {
		lm_holder_describe(&holder, owner);
		key.holder = &holder;
		if (!lm_task_on_cpu(owner))
			key.holder_stack = sleeping_stack(tick, &key, owner);
	}
	charge_holder(tick, wait, &seen, &key, key.holder_stack ? NULL : owner);
	return true;
}

int lm_blame_init(void)
{
	unsigned int slot;

	note_size = offsetof(struct note, profile.stack) + lm_stack_room();
	holder_size = offsetof(struct lm_holder, stack) + lm_stack_room();
	notes = lm_alloc(lm_waits.nr * (note_size + holder_size), NUMA_NO_NODE);
	if (!notes)
		return -ENOMEM;
	for (slot = 0; slot < lm_waits.nr; slot++) {
		seqcount_init(&note_at(slot)->seq);
		lm_stack_seal(&main_holder(note_at(slot))->stack, 0);
	}
	return 0;
}

void lm_blame_uninit(void)
{
	vfree(notes);
}
