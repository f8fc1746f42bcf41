// SPDX-License-Identifier: GPL-2.0
/*
 * Charges waiter-time to whoever holds a sleeping lock while it passes.
 *
 * A visit charges the time since the wait's last one. The first charges a whole round,
 * which makes up for the waits that end unseen. A holder that sleeps is unwound on the
 * spot. For one that runs, the charge is set aside until its CPU has sent the stack, and
 * for one that the lock does not name, until it lets go: see releases.h.
 *
 * Unless it says otherwise, everything here runs in the sampler's timer.
 */
#include <linux/hash.h>
#include <linux/ktime.h>

#include "lib/object.h"
#include "lib/owner.h"
#include "lib/peek.h"
#include "lib/task.h"
#include "sample/blame.h"
#include "sample/holder.h"
#include "sample/ipi.h"
#include "sample/notes.h"
#include "sample/processes.h"

#define MAX_DEFERRED		256
/* How long a CPU has to answer. With interrupts off, it may never. */
#define PATIENCE_NS		(50 * NSEC_PER_MSEC)
/* How long waiter-time is kept back for a release. It must fit in a debt. */
#define MAX_DEBT_US		(60 * USEC_PER_SEC)
#define MAX_DEBT_NS		(MAX_DEBT_US * NSEC_PER_USEC)
#define MAX_DEBT_SAMPLES	4095
#define NAME_BITS		3

struct deferred {
	struct lm_row *row;	/* the one that it goes to if no stack comes */
	struct lm_charge charge;
	struct lm_ipi_cookie cookie;
	u64 asked_at;
	struct lm_wait *wait;
	unsigned int stretch;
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

/* The wait that is being visited. */
static struct visit {
	struct lm_wait *wait;
	struct lm_wait_snapshot seen;
	struct lm_key waiter;		/* with no holder */
	struct lm_sample sample;
	struct lm_thread thread, holder;
	struct lm_stack stack, site;
} visit;

/* Locks that have been named lately, since a crowd is on few. */
static struct name {
	unsigned long lock;
	u64 time;
	u8 type, class;
	struct lm_object object;
} names[BIT(NAME_BITS)];

static struct lm_raw_stack raw_stack;

static struct deferrals *deferrals_of(struct lm_table *table)
{
	return &deferrals[table - lm_shared_tables];
}

static void book_deferred(struct lm_table *table, const struct deferred *deferred,
			  const struct lm_stack *stack)
{
	struct lm_key key;

	lm_row_key(table->base, deferred->row, &key);
	key.holder_stack = stack;
	lm_row_charge(lm_table_get_shared(table, deferred->row->rec.kind, &key), &deferred->charge);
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
		book_deferred(table, deferred,
			      lm_note_answer(deferred->wait, deferred->stretch, &ours->scratch,
					     deferred->charge.time));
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

/* The stack of @task, if it is switched out and stays so. The tick has room for one more. */
static const struct lm_stack *sleeping_stack(struct lm_tick *tick, struct task_struct *task,
					     unsigned long switches)
{
	unsigned int i;

	if (lm_task_on_cpu(task))
		return NULL;
	for (i = 0; i < tick->unwound; i++)
		if (unwound[i].task == task && unwound[i].switches == switches)
			break;
	if (i == tick->unwound) {
		tick->unwound++;
		unwound[i].task = task;
		unwound[i].switches = switches;
		lm_stack_save_task(&unwound[i].stack, task, switches, &raw_stack);
	}
	return lm_task_stayed_out(task, switches) ? &unwound[i].stack : NULL;
}

static void describe_holder(struct task_struct *task)
{
	lm_holder_describe(&visit.holder, task);
	visit.sample.key.holder = &visit.holder;
	visit.sample.key.holder_process = lm_processes_of(task);
}

/* Books the charge, or sets it aside if a stack can still be had. */
static void charge_owner(struct lm_tick *tick, struct task_struct *owner)
{
	struct deferrals *ours = deferrals_of(tick->table);
	struct deferred deferred = { .asked_at = tick->now, .wait = visit.wait };
	unsigned long switches = lm_task_switches(owner);
	struct lm_key *key = &visit.sample.key;
	struct task_struct *again;
	u64 since;

	describe_holder(owner);
	lm_holder_sched(&visit.sample.sched, owner);
	key->traits.evidence = LOCKMOD_EVIDENCE_OWNER;
	key->traits.run_state = visit.sample.sched.run_state;
	since = lm_note_held_since(visit.wait, &visit.seen, &visit.holder);
	visit.sample.acquired = lm_holder_site(owner, key->lock, since, &visit.site);
	key->holder_site = &visit.site;
	/* The stack is right if it held the lock at a moment when it was switched out. */
	lm_owner_find(key->traits.type, key->lock, &again);
	if (again == owner)
		key->holder_stack = sleeping_stack(tick, owner, switches);

	deferred.row = lm_table_get_shared(tick->table, LOCKMOD_ROW_BLAME, key);
	deferred.charge = lm_note_visit(visit.wait, &visit.seen, &visit.sample, &deferred.stretch);
	if (!key->holder_stack && ours->nr < MAX_DEFERRED &&
	    lm_ipi_queue(owner, key->traits.type, key->lock, &deferred.cookie))
		ours->list[ours->nr++] = deferred;
	else
		lm_row_charge(deferred.row, &deferred.charge);
}

/* The note names the task that is next in a handover. The row has only its state. */
static void charge_nobody(struct lm_tick *tick)
{
	struct lm_key *key = &visit.sample.key;
	struct task_struct *next = NULL;
	struct lm_charge charge;
	unsigned int stretch;

	if (key->traits.reason == LOCKMOD_REASON_HANDOVER)
		next = lm_holder_next(visit.seen.task, key->traits.type, key->lock);
	if (next) {
		describe_holder(next);
		lm_sched_describe(&visit.sample.sched, next, false);
		key->traits.run_state = visit.sample.sched.run_state;
	}
	charge = lm_note_visit(visit.wait, &visit.seen, &visit.sample, &stretch);
	key->holder = NULL;
	key->holder_process = NULL;
	lm_table_charge(tick->table, key, &charge);
}

/* Any context. @key has the waiter, and @release may be NULL. */
static void pay(struct lm_table *table, struct lm_key key, union lm_debt debt,
		struct lm_release *release)
{
	u64 time = (u64)debt.us * NSEC_PER_USEC ?: 1;

	if (release) {
		lm_release_charge(release, table, &key, time, debt.samples);
		return;
	}
	key.traits.reason = lockmod_type_is(key.traits.type, LOCKMOD_HAS_OWNER) ?
			    LOCKMOD_REASON_READERS : LOCKMOD_REASON_NO_OWNER;
	lm_table_charge(table, &key, &(struct lm_charge){
		.time = time, .stretch = time, .samples = debt.samples, .first = true
	});
}

static void pay_in_visit(struct lm_tick *tick, union lm_debt *debt)
{
	struct lm_release *release;

	if (!debt->word)
		return;
	release = lm_release_get(debt->release, visit.seen.lock);
	if (release)
		lm_note_release(visit.wait, debt->release, release);
	pay(tick->table, visit.waiter, *debt, release);
	lm_release_put(release);
	debt->word = 0;
}

/* Whether a reader has got in since the last look. The name in the lock may be of a dead task. */
static bool has_new_reader(struct lm_release *release)
{
	unsigned long before = release->last_reader;

	if (!lm_reread_word(&release->last_reader, release->lock + LM_RWSEM_OWNER))
		return false;
	release->last_reader &= ~LM_RWSEM_OWNER_FLAGS;
	return release->last_reader && release->last_reader != before;
}

/* Once a tick, samples an rwsem's last reader, in case it proves to be the holder. */
static void sample_candidate(struct lm_tick *tick, struct lm_release *release)
{
	u64 time = release->last_seen ? lm_elapsed(release->last_seen, tick->now) : tick->round;
	unsigned int type = visit.seen.traits.type;
	bool certain, first = !release->last_seen;
	struct task_struct *task;
	struct lm_sched sched;

	if (!time)
		return;
	release->last_seen = tick->now;
	release->sampled += time;
	if (type != LOCKMOD_TYPE_RWSEM_READ && type != LOCKMOD_TYPE_RWSEM_WRITE)
		return;
	/* That one may be the last to leave, and has not held the lock all along. */
	if (has_new_reader(release) && !first)
		lm_release_cancel(visit.sample.release);
	task = lm_owner_hint(type, release->lock, &certain);
	if (!task)
		return;
	lm_holder_describe(&visit.holder, task);
	if (release->candidate != visit.holder.rec.digest)
		lm_profile_reset(&release->profile);
	release->candidate = visit.holder.rec.digest;
	lm_holder_sched(&sched, task);
	lm_profile_add_state(&release->profile, &sched, time);
	lm_profile_add(&release->profile, sleeping_stack(tick, task, lm_task_switches(task)), time);
}

/* Puts the visit behind the next release of @lock. Returns false if there is no room. */
static bool await_release(struct lm_tick *tick, unsigned long lock)
{
	u64 since = lm_note_last_visit(visit.wait, &visit.seen);
	struct lm_release *release;

	/* A hold that was not there at the last visit began about half way since. */
	if (since != visit.seen.start || tick->now - since > tick->usual_round)
		since += lm_elapsed(since, tick->now) / 2;
	release = lm_release_await(lock, since, &visit.sample.release);
	if (!release)
		return false;
	sample_candidate(tick, release);
	lm_release_sampled(release);
	return true;
}

/* Puts it behind the release of @debt instead, if that has come and cannot be read yet. */
static bool keep_release(struct lm_tick *tick, union lm_debt debt)
{
	if (!debt.word || !lm_release_keep_filling(debt.release, tick->now))
		return false;
	visit.sample.release = debt.release;
	return true;
}

/* Adds this visit to @debt. Returns false if no release of @lock can be had. */
static bool charge_later(struct lm_tick *tick, unsigned long lock, union lm_debt *debt)
{
	unsigned int stretch;
	u64 us;

	if (!lm_params.wake_probe || !lm_owner_count(visit.seen.traits.type, lock))
		return false;
	if (!keep_release(tick, *debt) && !await_release(tick, lock))
		return false;
	/* It may have come between the two. */
	if (debt->release != visit.sample.release && !keep_release(tick, *debt))
		pay_in_visit(tick, debt);
	us = DIV_ROUND_CLOSEST(lm_note_visit(visit.wait, &visit.seen, &visit.sample, &stretch).time,
			       NSEC_PER_USEC);
	if (debt->us + us > MAX_DEBT_US)
		pay_in_visit(tick, debt);
	debt->us += min_t(u64, us, MAX_DEBT_US);
	debt->samples += debt->samples < MAX_DEBT_SAMPLES;
	debt->release = visit.sample.release;
	return true;
}

/* Any context. A wait has got @lock: unless that release was seen, the next must not pass for it. */
static void cancel_if_missed(unsigned int type, unsigned long lock, union lm_debt debt)
{
	/* A reader may have been let in beside the holders, by a writer that gave up. */
	if (debt.word && type != LOCKMOD_TYPE_RWSEM_READ && type != LOCKMOD_TYPE_RT_READ &&
	    debt.release == lm_release_wanted(lock))
		lm_release_cancel(debt.release);
}

static void charge(struct lm_tick *tick, enum lockmod_reason reason, struct task_struct *owner)
{
	union lm_debt debt = lm_note_take_debt(visit.wait, visit.seen.seq);
	unsigned long lock = visit.seen.lock, readers = 0;
	struct task_struct *writer = NULL;
	bool untraced;

	if (owner)
		readers = lm_holder_readers_lock(visit.seen.traits.type, lock, owner);
	else if (reason == LOCKMOD_REASON_NO_OWNER)
		writer = lm_percpu_waiting_writer(visit.seen.traits.type, lock);
	/* Readers wake only that writer, so their release is seen only if it has a traced wait. */
	untraced = writer && !lm_task_waits_for(writer, lock);
	if (readers || writer)
		reason = LOCKMOD_REASON_READERS;
	if (untraced || (owner && !readers))
		lm_release_cancel(lm_release_wanted(lock));
	if (debt.word && !lm_release_is_awaited(debt.release))
		pay_in_visit(tick, &debt);

	visit.sample.key.traits.reason = reason;
	if (reason == LOCKMOD_REASON_TASK)
		charge_owner(tick, owner);
	else if ((reason != LOCKMOD_REASON_READERS && reason != LOCKMOD_REASON_NO_OWNER) ||
		 untraced || !charge_later(tick, readers ?: lock, &debt))
		charge_nobody(tick);

	if (!debt.word)
		return;
	lm_note_keep_debt(visit.wait, visit.seen.seq, debt);
	if (!lm_wait_still_open(visit.wait, visit.seen.seq)) {
		debt = lm_note_take_debt(visit.wait, visit.seen.seq);
		if (!lm_wait_gave_up(visit.wait, visit.seen.seq))
			cancel_if_missed(visit.seen.traits.type, lock, debt);
		pay_in_visit(tick, &debt);
	}
}

/* A name is good for the waits that were open, and so kept the lock in being, when it was found. */
static const struct name *name_lock(struct lm_tick *tick, struct lm_wait *wait,
				    const struct lm_wait_snapshot *seen)
{
	struct name *name = &names[hash_long(seen->lock, NAME_BITS)];
	union lm_traits traits = seen->traits;

	if (name->lock != seen->lock || name->type != traits.type || name->time < seen->start ||
	    tick->now - name->time > PATIENCE_NS) {
		lm_object_find(&name->object, &traits, seen->lock, seen->task);
		name->lock = lm_wait_still_open(wait, seen->seq) ? seen->lock : 0;
		name->time = tick->now;
		name->type = traits.type;
		name->class = traits.class;
	}
	return name;
}

/*
 * Unwinds at most one holder, and the tick must have room for it. Returns false if the wait
 * need not be watched.
 */
bool lm_blame_visit(struct lm_tick *tick, struct lm_wait *wait)
{
	struct lm_wait_snapshot *seen = &visit.seen;
	enum lockmod_reason reason;
	struct task_struct *owner;
	const struct name *name;
	u64 age;

	/* A slot that is claimed and not open may be about to be, so it stays watched. */
	if (!lm_wait_read(wait, seen))
		return true;
	age = lm_elapsed(seen->start, tick->now);
	/* Some drivers' threads idle on a semaphore for good, which must not keep the timer. */
	if (seen->traits.type == LOCKMOD_TYPE_SEMAPHORE && age > MAX_DEBT_NS) {
		/* Its end charges the rest. */
		WRITE_ONCE(wait->indebted, true);
		return false;
	}

	reason = lm_owner_blocking(seen->task, seen->traits.type, seen->lock, &owner);
	lm_stack_copy(&visit.stack, &wait->stack);
	name = name_lock(tick, wait, seen);
	if (!lm_wait_still_open(wait, seen->seq))
		return true;
	if (lm_note_owner(wait, seen, reason, owner)) {
		reason = LOCKMOD_REASON_UNKNOWN;
		owner = NULL;
	}

	lm_waiter_describe(&visit.thread, seen->task);
	visit.wait = wait;
	visit.waiter = (struct lm_key){
		.lock = seen->lock,
		.traits = seen->traits,
		.stack = &visit.stack,
		.thread = &visit.thread,
		.task = seen->task,
		.object = name->object.rec.size ? &name->object : NULL,
	};
	visit.waiter.traits.class = name->class;
	visit.sample = (struct lm_sample){
		.key = visit.waiter,
		.now = tick->now,
		/* After a late tick, a young wait must not answer for all of the gap. */
		.first_charge = min(tick->round, age + tick->usual_round),
	};
	charge(tick, reason, owner);
	return true;
}

/* Probe context. Whoever releases the semaphore, the time after the last visit has no name. */
static void charge_unwatched(struct lm_table *table, struct lm_wait *wait, struct lm_key_parts *parts)
{
	u64 time = lm_elapsed(wait->start + MAX_DEBT_NS, ktime_get_mono_fast_ns());
	struct lm_key key;

	if (!time)
		return;
	key = lm_wait_key(wait, parts);
	key.traits.reason = LOCKMOD_REASON_NO_OWNER;
	lm_table_charge(table, &key, &(struct lm_charge){
		.time = time, .stretch = time, .samples = 1, .first = true
	});
}

/* Probe context: current has closed @wait, which may have been behind an unnamed holder. */
void lm_blame_end(struct lm_table *table, struct lm_wait *wait, bool acquired)
{
	unsigned int type = wait->traits.type;
	struct lm_release *release;
	struct lm_key_parts parts;
	union lm_debt debt;

	/* On PREEMPT_RT, a writer that gives up lets new readers in. */
	if ((acquired && type == LOCKMOD_TYPE_RWSEM_WRITE) || type == LOCKMOD_TYPE_RT_WRITE)
		lm_release_cancel(lm_release_wanted(wait->lock));
	if (type == LOCKMOD_TYPE_SEMAPHORE)
		charge_unwatched(table, wait, &parts);
	debt = lm_note_take_debt(wait, wait->seq - 1);
	if (!debt.word)
		return;
	if (acquired)
		cancel_if_missed(type, wait->lock, debt);
	release = lm_release_get(debt.release, wait->lock);
	pay(table, lm_wait_key(wait, &parts), debt, release);
	lm_release_put(release);
}
