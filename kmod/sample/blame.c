// SPDX-License-Identifier: GPL-2.0
/*
 * Charges waiter-time to whoever holds a sleeping lock while it passes.
 *
 * Each wait that has been visited has an account, which says how far along its lock's history it
 * has been charged. The first visit opens the account a whole round back, which makes up for the
 * waits that end unseen. Later visits charge what has been settled since. The wait's end only leaves
 * word of who the waiter was, and the next visit to its slot, or the drain, charges the rest.
 */
#include <linux/ktime.h>
#include <linux/spinlock.h>
#include <linux/vmalloc.h>

#include "lib/owner.h"
#include "lib/task.h"
#include "sample/blame.h"
#include "sample/stacks.h"
#include "sample/watch.h"
#include "store/names.h"

/* So many of a lock's waits are visited in every round, and fewer once they are old. */
#define OFTEN_YOUNG	8
#define OFTEN_OLD	4
#define OLD_NS		(100 * NSEC_PER_MSEC)
/* Some drivers' threads idle on a semaphore for good, which must not keep the timer. */
#define IDLE_NS		(60 * NSEC_PER_SEC)
/* A charge goes back over so many holds, and they can stand for so many times their length. */
#define RECENT_HOLDS	32
#define MAX_STRETCH	16

/* The waiter's parts in a shared table, which are good while that has this generation. */
struct waiter {
	u64 generation;
	union lm_refs refs;
};

struct account {
	unsigned int seq;	/* of its wait, or 0 if it is closed */
	pid_t tid;
	u32 surplus;		/* the part of its first visit's weight that lies before its start */
	bool has_looked;
	bool to_the_end;	/* it is visited seldom, so the time after its last visit counts */
	unsigned long lock;
	union lm_traits traits;
	struct waiter waiter;
	u64 start;
	u64 charged, looked;	/* how far it is charged, and the look of its last visit */
	unsigned long release;	/* the hold whose release was awaited then */
	u64 granted;		/* the time for which it had the lock, and had not run yet */
	struct lm_sched granted_sched;

	/* The end's to write. */
	unsigned int end_seq;
	bool acquired;
	u64 end;
	struct waiter end_waiter;
};

static struct account *accounts __read_mostly;

DEFINE_RAW_SPINLOCK(lm_sampler_lock);
static unsigned int nr_open;

static struct lm_key waiter_key(struct lm_table *table, const struct account *account)
{
	struct lm_subject subject = { account->lock, account->traits };
	struct lm_key key;

	if (account->waiter.generation == table->generation)
		subject.refs = account->waiter.refs;
	key = lm_subject_key(table, &subject, 0);
	key.holder = NULL;
	return key;
}

static void charge_nobody(struct lm_tick *tick, struct lm_key key, enum lockmod_reason reason, u64 time,
			  bool first)
{
	key.traits.reason = reason;
	tick->spent += LM_COST_RECORD;
	lm_table_charge(tick->table, &key, &(struct lm_charge){
		.time = time, .stretch = time, .samples = 1, .first = first
	});
}

/* One charge of an account. */
struct bill {
	struct account *account;
	struct lm_watch *watch;
	struct lm_key key;
	u64 from, to;		/* within the wait */
	u64 end;		/* of the wait, or U64_MAX */
	bool stuck;		/* the waiter cannot have got the lock, so if it is the owner, it blocks itself */
};

/* Of the bill's time, so much has the weight of @time. Only an account's first is scaled. */
static u64 weigh(const struct bill *bill, u64 time)
{
	return mul_u64_u64_div_u64(time, bill->to - bill->account->charged, bill->to - bill->from);
}

static u64 overlap_of(const struct bill *bill, const struct lm_hold *hold)
{
	/* Up to its last visit, the wait was open at every look. */
	return lm_hold_overlap(hold, bill->from, bill->to,
			       bill->to > bill->account->looked ? bill->end : U64_MAX);
}

static void charge_hold(struct lm_tick *tick, const struct bill *bill, struct lm_hold *hold, u64 time)
{
	u64 overlap = overlap_of(bill, hold), start = bill->account->start;
	struct lm_charge charge = {
		.time = weigh(bill, time),
		.samples = max(DIV_ROUND_CLOSEST_ULL(overlap, lm_params.sample_ns), 1ULL),
		.first = hold->from >= bill->from || bill->from == start,
	};

	if (!bill->stuck && lm_hold_is_by(hold, bill->account->tid))
		return charge_nobody(tick, bill->key, LOCKMOD_REASON_HANDOVER, charge.time, charge.first);
	charge.stretch = max(charge.time, lm_hold_overlap(hold, start, bill->to, U64_MAX));
	if (hold->settled < bill->to)
		lm_sample_settle(hold);
	tick->spent += LM_COST_RECORD;
	lm_hold_charge(hold, tick->table, bill->key, charge, bill->end,
		       hold->to < bill->watch->looked && charge.samples > 4);
}

static bool is_long(const struct bill *bill, u64 overlap)
{
	return overlap > (bill->to - bill->from) / 3;
}

/* Lists the recent holds that the bill overlaps, newest first, and any long ones before them. */
static unsigned int find_holds(struct lm_tick *tick, const struct bill *bill, struct lm_hold **found)
{
	struct lm_hold *hold = bill->watch ? lm_hold_get(bill->watch->latest) : NULL;
	unsigned int nr = 0, i;
	u64 reached = U64_MAX;

	for (i = 0; hold && hold->to > bill->from && i < RECENT_HOLDS; i++) {
		if (overlap_of(bill, hold))
			found[nr++] = hold;
		reached = hold->from;
		hold = lm_hold_get(hold->previous);
		tick->spent += LM_COST_HOLD;
	}
	for (i = 0; bill->watch && reached > bill->from && i < LM_LONGEST_HOLDS; i++) {
		hold = lm_hold_get(bill->watch->longest[i]);
		if (hold && hold->to <= reached && is_long(bill, overlap_of(bill, hold)))
			found[nr++] = hold;
	}
	return nr;
}

/*
 * Each long hold gets its own part of the time. One short hold, drawn in proportion to its length,
 * gets the rest. So a charge makes few rows, and a crowd between them draws all of the holds.
 */
static void charge(struct lm_tick *tick, struct bill *bill)
{
	static struct lm_hold *found[RECENT_HOLDS + LM_LONGEST_HOLDS];
	unsigned int nr = find_holds(tick, bill, found), i;
	u64 rest = bill->to - bill->from, shorts = 0, overlap, draw, unknown;
	u64 slack = 2 * lm_params.sample_ns;
	struct lm_hold *heir = nr ? found[0] : NULL;

	for (i = 0; i < nr; i++) {
		overlap = overlap_of(bill, found[i]);
		if (is_long(bill, overlap))
			rest -= overlap;
		else
			shorts += overlap;
	}
	draw = shorts ? lm_random_below(shorts) : 0;
	for (i = 0; shorts; i++) {
		heir = found[i];
		overlap = overlap_of(bill, heir);
		if (is_long(bill, overlap))
			continue;
		if (draw < overlap)
			break;
		draw -= overlap;
	}
	/* Nobody answers for the time long after the last look, or for more than it can stand for. */
	unknown = nr ? min(lm_elapsed(bill->watch->looked + slack, bill->to), rest) : rest;
	if (rest - unknown > MAX_STRETCH * shorts + slack)
		unknown = rest;
	rest -= unknown;
	if (unknown)
		charge_nobody(tick, bill->key, lockmod_type_is(bill->key.traits.type, LOCKMOD_HAS_OWNER) ?
			      LOCKMOD_REASON_NOT_SAMPLED : LOCKMOD_REASON_NO_OWNER, weigh(bill, unknown), true);
	for (i = 0; i < nr; i++) {
		overlap = overlap_of(bill, found[i]);
		if (!is_long(bill, overlap))
			overlap = 0;
		if (found[i] == heir)
			overlap += rest;
		if (overlap)
			charge_hold(tick, bill, found[i], overlap);
	}
}

static bool is_behind(const struct account *account, u64 time)
{
	return time > max(account->charged, account->start);
}

static void charge_up_to(struct lm_tick *tick, struct account *account, u64 to, u64 end, bool stuck)
{
	struct bill bill = {
		.account = account,
		.watch = lm_watch_find(account->lock),
		.key = waiter_key(tick->table, account),
		.from = max(account->charged, account->start),
		.to = to,
		.end = end,
		.stuck = stuck,
	};

	charge(tick, &bill);
	account->charged = to;
}

/* For a wait whose end may have missed its first visit. The release may have come just before. */
static void cancel_if_new(struct account *account)
{
	struct lm_hold *hold = lm_hold_get(account->release);

	if (hold && hold->first_look >= account->looked)
		lm_release_cancel(account->release);
}

static bool has_ended(struct account *account)
{
	/* Pairs with the release in lm_blame_end(). */
	return smp_load_acquire(&account->end_seq) == account->seq;
}

/* Whether the wait is closed, and its end has had the time to leave word. */
static bool is_over(struct account *account, struct lm_wait *wait)
{
	/* Both pair with the releases of the slot and of its next wait. */
	unsigned int seq = smp_load_acquire(&wait->seq);
	bool claimed = smp_load_acquire(&lm_waits.slots[wait->slot].task);	/* likewise */

	return seq != account->seq && (has_ended(account) || seq != account->seq + 1 || !claimed);
}

static u64 last_generation(struct account *account)
{
	return has_ended(account) ? account->end_waiter.generation : account->waiter.generation;
}

static void close_account(struct lm_tick *tick, struct account *account)
{
	bool ended = has_ended(account);
	/* The surplus was to make up for the time after the last visit. */
	u64 to = ended && account->to_the_end ? account->end - account->surplus : account->looked;

	if (ended)
		account->waiter = account->end_waiter;
	else
		cancel_if_new(account);
	if (is_behind(account, to))
		charge_up_to(tick, account, to, ended ? account->end : to + 1, ended && !account->acquired);
	WRITE_ONCE(account->seq, 0);
	WRITE_ONCE(nr_open, nr_open - 1);
}

static void open_account(struct account *account, struct lm_wait *wait,
			 const struct lm_wait_snapshot *seen, struct waiter waiter, u64 from)
{
	account->tid = seen->task->pid;
	account->surplus = min_t(u64, lm_elapsed(from, seen->start), U32_MAX);
	account->lock = seen->lock;
	account->traits = (union lm_traits){
		.type = seen->traits.type, .class = seen->traits.class, .cpu = seen->traits.cpu
	};
	account->waiter = waiter;
	account->start = seen->start;
	account->charged = from;
	account->looked = from;
	account->has_looked = false;
	account->to_the_end = false;
	WRITE_ONCE(account->release, 0);
	WRITE_ONCE(account->granted, 0);
	WRITE_ONCE(account->seq, seen->seq);
	WRITE_ONCE(nr_open, nr_open + 1);
	/* Pairs with the barrier in account_of(). */
	smp_store_release(&wait->visited, seen->seq);
}

/* For a wait that has outlasted the window of its parts. Returns false if it has ended. */
static bool describe_again(struct lm_tick *tick, struct account *account, struct lm_wait *wait,
			   const struct lm_wait_snapshot *seen)
{
	static struct lm_thread thread;
	static struct lm_stack stack;
	struct lm_key key = { .stack = &stack, .thread = &thread, .task = seen->task };
	struct lm_subject subject = { seen->lock, seen->traits };
	bool has_name = data_race(wait->refs.object);	/* checked with the stack */

	lm_stack_copy(&stack, &wait->stack);
	if (!lm_wait_still_open(wait, seen->seq))
		return false;
	tick->spent += LM_COST_RECORD;
	lm_waiter_describe(&thread, seen->task);
	subject.refs.context = lm_table_get_context(tick->table, &key);
	/* What the begin searched for in vain is not searched for again. */
	if (!lm_name_recall(tick->table, &subject, seen->task) && (has_name || lm_stack_is_brief(&stack))) {
		tick->spent += LM_COST_NAME;
		lm_name_search(tick->table, &subject, seen->task, false);
	}
	if (!lm_wait_still_open(wait, seen->seq))
		return false;
	account->waiter = (struct waiter){ tick->table->generation, subject.refs };
	account->traits.class = subject.traits.class ?: seen->traits.class;
	return true;
}

/* Charges an open wait as far as its lock's history is settled. Returns false if it has to stop. */
static bool catch_up(struct lm_tick *tick, struct account *account, struct lm_watch *watch,
		     struct lm_wait *wait, const struct lm_wait_snapshot *seen)
{
	u64 to = watch && watch->looked >= account->looked ? lm_watch_settled(watch, account->looked) :
							     account->looked;

	if (!is_behind(account, to))
		return true;
	if (account->waiter.generation != tick->table->generation &&
	    (!describe_again(tick, account, wait, seen) || lm_piece_is_overfull(tick)))
		return !lm_piece_is_overfull(tick);
	charge_up_to(tick, account, to, U64_MAX,
		     lm_task_sleep_state(seen->task) && lm_wait_still_open(wait, seen->seq));
	return !lm_piece_is_overfull(tick);
}

/* The waiter has been given the lock, and only has to run. */
static void charge_granted(struct lm_tick *tick, struct account *account, struct lm_wait *wait,
			   const struct lm_wait_snapshot *seen)
{
	u64 time = lm_elapsed(account->charged, tick->now);
	struct lm_sched sched;
	struct lm_key key;

	if (!time || (account->waiter.generation != tick->table->generation &&
		      !describe_again(tick, account, wait, seen)))
		return;
	lm_sched_describe(&sched, seen->task, false);
	key = waiter_key(tick->table, account);
	key.traits.run_state = sched.run_state;
	charge_nobody(tick, key, LOCKMOD_REASON_HANDOVER, time, !account->granted);
	data_race(account->granted_sched = sched);	/* either state will do for a stall */
	WRITE_ONCE(account->granted, account->granted + time);
	account->charged = tick->now;
	account->looked = tick->now;
}

static enum lm_visit next_visit(struct lm_tick *tick, struct lm_watch *watch, u64 age)
{
	/* While rounds are too slow for short waits, the old ones all make way. */
	unsigned int often = age < OLD_NS ? OFTEN_YOUNG : tick->loaded ? 0 : OFTEN_OLD;

	if (watch->round != tick->round) {
		watch->round = tick->round;
		watch->visits = 0;
	}
	/* A short wait is not put aside, since the next begin in its slot would have to undo that. */
	if (watch->visits++ < often || age < tick->usual_round)
		return LM_VISIT_OFTEN;
	return LM_VISIT_SELDOM;
}

static enum lm_visit visit_open(struct lm_tick *tick, struct account *account, struct lm_wait *wait,
				const struct lm_wait_snapshot *seen)
{
	u64 age = lm_elapsed(seen->start, tick->now);
	struct lm_watch *watch = lm_watch_find(seen->lock);
	/*
	 * With more locks than holds, a history does not last from one visit to the next. This look
	 * then stands for all that is uncharged, and is charged as soon as it has its stack.
	 */
	bool forgotten = account->has_looked && !account->release && !(watch && lm_hold_get(watch->latest));

	if (seen->traits.type == LOCKMOD_TYPE_SEMAPHORE && age > IDLE_NS) {
		lm_release_cancel(account->release);
		return LM_VISIT_AT_END;
	}
	if (account->has_looked && !forgotten && !catch_up(tick, account, watch, wait, seen))
		return LM_VISIT_UNFINISHED;
	/* A waiter that is woken for no reason looks the same, but its release is still awaited. */
	if (account->charged >= account->looked &&
	    lm_owner_has_granted(seen->task, seen->traits.type, seen->lock)) {
		charge_granted(tick, account, wait, seen);
		return LM_VISIT_OFTEN;
	}

	watch = lm_watch_look(tick, wait, seen, forgotten ? account->charged : account->looked);
	if (!watch)
		return LM_VISIT_OFTEN;
	/* The look may be from earlier in the tick, and a first visit's weight must not depend on that. */
	if (!account->has_looked && !account->granted)
		account->charged += watch->looked - tick->now;
	account->has_looked = true;
	account->looked = watch->looked;
	WRITE_ONCE(account->release, lm_release_is_awaited(watch->awaited) ? watch->awaited : 0);
	if (account->release) {
		/* The end sees the release, or this sees the end. If both miss, close_account() acts. */
		smp_mb();
		if (!lm_wait_still_open(wait, seen->seq))
			cancel_if_new(account);
	}
	return forgotten && lm_hold_get(watch->latest) ? LM_VISIT_UNFINISHED : next_visit(tick, watch, age);
}

/* A wait that is new in the slot stands for @unseen, the time since the slot was last passed. */
enum lm_visit lm_blame_visit(struct lm_tick *tick, struct lm_wait *wait, u64 unseen)
{
	struct lm_table *other = &lm_shared_tables[tick->table == lm_shared_tables];
	struct account *account = &accounts[wait->slot];
	struct lm_wait_snapshot seen;
	enum lm_visit next;
	struct waiter waiter;

	if (account->seq && READ_ONCE(wait->seq) != account->seq) {
		/* In a flip, the waiter's parts may be in the table that the drain is about to collect. */
		if (!is_over(account, wait) || last_generation(account) == data_race(other->generation))
			return LM_VISIT_OFTEN;
		/* The last charge of a wait in a crowd can take several rows, and most of a piece. */
		if (account->to_the_end && tick->spent > LM_COST_PIECE / 2)
			return LM_VISIT_UNFINISHED;
		close_account(tick, account);
		if (lm_piece_is_overfull(tick))
			return LM_VISIT_UNFINISHED;
	}
	if (!READ_ONCE(lm_waits.slots[wait->slot].task))
		return account->seq ? LM_VISIT_OFTEN : LM_VISIT_EMPTY;

	tick->spent += LM_COST_VISIT;
	/* A slot that is claimed and not open may be about to be. */
	if (!lm_wait_read(wait, &seen) || (account->seq && account->seq != seen.seq))
		return LM_VISIT_OFTEN;
	if (!account->seq) {
		/* The wait may be ending, which is checked next. */
		data_race(waiter = ((struct waiter){ wait->generation, wait->refs }));
		if (!lm_wait_still_open(wait, seen.seq))
			return LM_VISIT_OFTEN;
		/* After a late tick, a young wait must not answer for all of the gap. */
		unseen = min(unseen, lm_elapsed(seen.start, tick->now) + tick->usual_round);
		open_account(account, wait, &seen, waiter, lm_elapsed(unseen, tick->now));
	}
	next = visit_open(tick, account, wait, &seen);
	if (next != LM_VISIT_UNFINISHED)
		account->to_the_end = next != LM_VISIT_OFTEN;
	return next;
}

/* Probe context, for a wait that lm_blame_has_visited(). */
static struct account *account_of(struct lm_wait *wait)
{
	/* Pairs with the release in open_account(). */
	smp_rmb();
	return &accounts[wait->slot];
}

/* Probe context. The wait has been booked, so its parts are in the table that is in use. */
void lm_blame_end(struct lm_wait *wait, u64 now, bool acquired)
{
	struct account *account = account_of(wait);
	unsigned int type = wait->traits.type;

	/*
	 * A writer has had the lock to itself, and on PREEMPT_RT lets new readers in even if it gives
	 * up. A reader may have been let in beside the holders. Any other lock is handed over before
	 * its waiter runs, so a later hold may be the waiter's own.
	 */
	if (type == LOCKMOD_TYPE_RT_WRITE)
		lm_release_cancel(lm_watch_release(wait->lock + LM_INNER_RT_MUTEX));
	if (type == LOCKMOD_TYPE_RT_WRITE || (acquired && type == LOCKMOD_TYPE_RWSEM_WRITE))
		lm_release_cancel(lm_watch_release(wait->lock));
	else if (acquired && type != LOCKMOD_TYPE_RWSEM_READ && type != LOCKMOD_TYPE_RT_READ)
		lm_release_cancel(READ_ONCE(account->release));
	account->end = now;
	account->acquired = acquired;
	account->end_waiter = (struct waiter){ wait->generation, wait->refs };
	/* Pairs with has_ended(). */
	smp_store_release(&account->end_seq, wait->seq - 1);
}

/* Probe context. Fills in the holder of a stall, and returns false if none was sampled. */
bool lm_blame_main_holder(struct lm_wait *wait, struct lm_detail *detail)
{
	struct account *account = lm_blame_has_visited(wait) ? account_of(wait) : NULL;
	u64 granted = account ? READ_ONCE(account->granted) : 0;
	struct lm_holder *holder = &detail->holder;

	if (lm_watch_main_holder(detail, granted))
		return true;
	if (!granted)
		return false;
	lm_holder_init(holder, LOCKMOD_REASON_HANDOVER);
	lm_holder_set_thread(holder, &detail->thread);
	holder->sched = data_race(account->granted_sched);	/* see charge_granted() */
	holder->time = min(granted, detail->end - detail->start);
	memcpy(&detail->holder_process, &detail->process, detail->process.rec.size);
	return true;
}

/*
 * For the drain, once every update has left @table: charges the waits that ended in it. Returns
 * false if the timer's CPU has stayed in one piece for @patience. It can then be called again.
 */
bool lm_blame_collect(struct lm_table *table, u64 patience)
{
	struct lm_tick tick = { .table = table };
	unsigned int slot;
	u64 start;

	for (slot = 0; slot < lm_waits.nr && READ_ONCE(nr_open); slot++) {
		struct account *account = &accounts[slot];
		unsigned int seq = READ_ONCE(account->seq);

		if (!seq || READ_ONCE(lm_wait_at(slot)->seq) == seq)
			continue;
		start = ktime_get_ns();
		while (!raw_spin_trylock_irq(&lm_sampler_lock)) {
			if (ktime_get_ns() - start > patience)
				return false;
			cpu_relax();
		}
		if (account->seq && is_over(account, lm_wait_at(slot)) &&
		    last_generation(account) == table->generation)
			close_account(&tick, account);
		raw_spin_unlock_irq(&lm_sampler_lock);
		cond_resched();
	}
	return true;
}

int lm_blame_init(void)
{
	accounts = lm_alloc(lm_waits.nr * sizeof(*accounts), NUMA_NO_NODE);
	return accounts ? 0 : -ENOMEM;
}

void lm_blame_uninit(void)
{
	vfree(accounts);
}
