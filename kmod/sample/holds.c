// SPDX-License-Identifier: GPL-2.0
/* The pool of holds, their releases, and what rows and stalls say of them. */
#include <linux/bitfield.h>
#include <linux/ktime.h>
#include <linux/vmalloc.h>

#include "lib/code.h"
#include "lib/task.h"
#include "sample/holds.h"

/* A handle is a serial and an index, and is never 0. The state adds a phase to it. */
#define PHASE	GENMASK(1, 0)
#define INDEX	GENMASK(21, 2)
#define SERIAL	BIT(22)

enum { NOT_AWAITED, AWAITED, FILLING, RELEASED };

#define STACKS_PER_HOLD	4
#define COPY_ATTEMPTS	3

atomic_t lm_releases_awaited __read_mostly;

static struct lm_hold *holds __read_mostly;

/* The sampler's own. */
static LIST_HEAD(lru);
static unsigned long last_serial;
static u64 last_wanted;

static struct lm_hold *hold_of(unsigned long handle)
{
	return &holds[FIELD_GET(INDEX, handle)];
}

static unsigned long state_of(const struct lm_hold *hold)
{
	/* Pairs with the releases in lm_hold_publish() and lm_release_report(). */
	return atomic_long_read_acquire(&hold->state);
}

/* NULL if @handle is 0, or its hold has been reused. */
struct lm_hold *lm_hold_get(unsigned long handle)
{
	return handle && (state_of(hold_of(handle)) & ~PHASE) == handle ? hold_of(handle) : NULL;
}

/* Returns a hold to fill in and publish, or NULL if the probe is still writing the oldest. */
struct lm_hold *lm_hold_new(unsigned long lock)
{
	struct lm_hold *hold = list_first_entry(&lru, struct lm_hold, lru);
	long state = state_of(hold);

	lm_hold_keep(hold);
	/* Fully ordered, which pairs with the barrier in lm_hold_describe(). */
	if ((state & PHASE) == FILLING || !atomic_long_try_cmpxchg(&hold->state, &state, 0))
		return NULL;
	list_del_init(&hold->asking);
	WRITE_ONCE(hold->lock, lock);
	hold->thread.rec.size = 0;
	hold->process.rec.size = 0;
	hold->sampled = 0;
	hold->ready = (struct lm_sample){ .stack = hold->ready.stack };
	hold->last = (struct lm_sample){ .stack = hold->last.stack };
	lm_stack_seal(hold->ready.stack, 0);
	lm_stack_seal(hold->last.stack, 0);
	lm_stack_seal(hold->site, 0);
	lm_profile_reset(&hold->profile);
	return hold;
}

/* Returns the handle. */
unsigned long lm_hold_publish(struct lm_hold *hold, bool awaited)
{
	unsigned long handle = ++last_serial * SERIAL | FIELD_PREP(INDEX, hold - holds);

	/* Pairs with state_of(). */
	atomic_long_set_release(&hold->state, handle | (awaited ? AWAITED : NOT_AWAITED));
	return handle;
}

/* Makes it the last to be reused. */
void lm_hold_keep(struct lm_hold *hold)
{
	list_move_tail(&hold->lru, &lru);
}

/* A look has found a hold that only its release can name. */
void lm_releases_want(u64 now)
{
	last_wanted = now;
	if (!atomic_read(&lm_releases_awaited))
		atomic_set(&lm_releases_awaited, 1);
}

/* Every open wait has been visited since @before. */
void lm_releases_rest(u64 before)
{
	if (last_wanted < before && atomic_read(&lm_releases_awaited))
		atomic_set(&lm_releases_awaited, 0);
}

bool lm_release_is_awaited(unsigned long handle)
{
	return handle && state_of(hold_of(handle)) == (handle | AWAITED);
}

/* Whether it has come, and the probe is still writing the name. */
bool lm_release_is_filling(unsigned long handle)
{
	return handle && state_of(hold_of(handle)) == (handle | FILLING);
}

static bool stop_awaiting(unsigned long handle, unsigned int phase)
{
	long state = handle | AWAITED;

	return lm_release_is_awaited(handle) &&
	       atomic_long_try_cmpxchg(&hold_of(handle)->state, &state, handle | phase);
}

/* The lock has changed hands. If that release was missed, the next must not pass for it. */
void lm_release_cancel(unsigned long handle)
{
	stop_awaiting(handle, NOT_AWAITED);
}

/* Current is letting the lock go at @site. */
void lm_release_report(unsigned long handle, const struct lm_stack *site)
{
	struct lm_hold *hold = hold_of(handle);

	if (!stop_awaiting(handle, FILLING))
		return;
	hold->released = ktime_get_mono_fast_ns();
	hold->site_generation = READ_ONCE(lm_code_generation);
	lm_holder_describe(&hold->thread, current);
	lm_process_describe(&hold->process, lm_process_size(current), current);
	lm_stack_copy(hold->site, site);
	/* Pairs with state_of(). */
	atomic_long_set_release(&hold->state, handle | RELEASED);
}

/*
 * How much of a wait's time between @from and @to the hold stands for. A holder that was first seen
 * after the wait's @end may have had the lock only since.
 */
u64 lm_hold_overlap(const struct lm_hold *hold, u64 from, u64 to, u64 end)
{
	if (READ_ONCE(hold->first_look) > end)
		return 0;
	return lm_elapsed(max(from, READ_ONCE(hold->from)), min(to, READ_ONCE(hold->to)));
}

/* What is known of a hold's task. Each pointer may be NULL. */
struct known {
	u8 reason, evidence;
	const struct lm_thread *thread;
	const struct lm_process *process;
	const struct lm_stack *site;
	const struct lm_profile *profile;
	bool has_stacks;	/* their addresses have kept their meaning */
};

/* For a wait that was over at @end. A later release says nothing about that wait's time. */
static __always_inline struct known known_of(const struct lm_hold *hold, u64 end)
{
	unsigned long generation = READ_ONCE(lm_code_generation);
	struct known known = { .reason = hold->reason };

	if ((state_of(hold) & PHASE) == RELEASED && hold->released <= end) {
		known.reason = LOCKMOD_REASON_TASK;
		known.evidence = LOCKMOD_EVIDENCE_RELEASE;
	} else if (known.reason == LOCKMOD_REASON_TASK) {
		known.evidence = LOCKMOD_EVIDENCE_OWNER;
	} else if (known.reason != LOCKMOD_REASON_HANDOVER || !hold->thread.rec.size) {
		return known;
	}
	known.thread = &hold->thread;
	known.process = &hold->process;
	if (hold->site_generation == generation)
		known.site = hold->site;
	if (hold->sampled == hold->thread.rec.digest)
		known.profile = &hold->profile;
	known.has_stacks = hold->code_generation == generation;
	return known;
}

/* Divides the charge among the states that the holder was seen in. */
static void charge_profile(struct lm_hold *hold, struct lm_table *table, struct lm_key *key,
			   struct lm_charge *rest, bool has_stacks)
{
	const struct lm_profile *profile = &hold->profile;
	const struct lm_charge all = *rest;
	unsigned int state;

	for (state = 0; state < LOCKMOD_NR_RUN_STATES; state++) {
		struct lm_charge part = all;

		if (!profile->states[state] || state == profile->sched.run_state)
			continue;
		part.time = mul_u64_u64_div_u64(all.time, profile->states[state], hold->to - hold->from);
		part.samples = div64_u64(all.samples * part.time, all.time);
		part.first = false;
		key->traits.run_state = state;
		if (part.time && part.time < rest->time) {
			lm_table_charge(table, key, &part);
			rest->time -= part.time;
			rest->samples -= part.samples;
		}
	}
	key->traits.run_state = profile->sched.run_state;
	/* One stack stands for the rest only if it has most of it. */
	if (has_stacks && profile->time > profile->states[profile->sched.run_state] / 2)
		key->holder_stack = profile->stack;
	lm_table_charge(table, key, rest);
}

/*
 * Books @charge against the holder. @key has the waiter, whose wait was over at @end. The holder is
 * shown as it was at its last settled look or, with @whole, over all of the hold.
 */
void lm_hold_charge(struct lm_hold *hold, struct lm_table *table, struct lm_key key,
		    struct lm_charge charge, u64 end, bool whole)
{
	struct known known = known_of(hold, end);
	const struct lm_sample *sample = &hold->ready;

	key.traits.reason = known.reason;
	key.traits.evidence = known.evidence;
	if (known.reason != LOCKMOD_REASON_TASK) {
		/* The row of a handover has only the next holder's state. */
		if (known.profile)
			key.traits.run_state = sample->sched.run_state;
		return lm_table_charge(table, &key, &charge);
	}
	key.holder = known.thread;
	key.holder_process = known.process;
	if (known.evidence == LOCKMOD_EVIDENCE_RELEASE || sample->has_site)
		key.holder_site = known.site;

	if (known.evidence == LOCKMOD_EVIDENCE_RELEASE) {
		charge.hold_max = lm_elapsed(hold->acquired - hold->slack, hold->released);
		charge.hold = charge.hold_max;
	} else {
		/* A look falls anywhere in a hold, so twice the age is a fair estimate of the length. */
		charge.hold_max = sample->age;
		charge.hold = (whole ? 1 : 2) * (sample->age + hold->slack);
	}
	if (known.profile && (whole || known.evidence == LOCKMOD_EVIDENCE_RELEASE))
		return charge_profile(hold, table, &key, &charge, known.has_stacks);
	if (known.profile) {
		key.traits.run_state = sample->sched.run_state;
		key.holder_stack = known.has_stacks ? sample->stack : NULL;
	}
	lm_table_charge(table, &key, &charge);
}

/* Copies a hold that may be changing. The caller then discards the copy. */
static __always_inline void copy_hold(const struct lm_hold *hold, u64 time, struct lm_detail *detail)
{
	struct known known = known_of(hold, detail->end);
	struct lm_holder *holder = &detail->holder;
	/* The profile may be older than the wait. */
	u64 before = lm_elapsed(time, hold->to - hold->from);

	lm_holder_init(holder, known.reason);
	holder->evidence = known.evidence;
	holder->time = time;
	detail->holder_process.rec.size = 0;
	if (!known.thread)
		return;
	lm_holder_set_thread(holder, known.thread);
	lm_holder_set_site(holder, known.site);
	memcpy(&detail->holder_process, known.process,
	       min_t(size_t, known.process->rec.size, sizeof(*known.process)));
	if (!known.profile)
		return;
	holder->sched = known.profile->sched;
	if (known.has_stacks && known.profile->time > before) {
		holder->stack_time = min(known.profile->time - before, time);
		lm_stack_copy(&holder->stack, known.profile->stack);
	}
}

/* Makes the hold the holder of a stall, which spent @time behind it. Returns false if it is gone. */
bool lm_hold_describe(unsigned long handle, u64 time, struct lm_detail *detail)
{
	struct lm_hold *hold = hold_of(handle);
	unsigned int attempt, begin;
	bool same_lock;

	/* The timer may be on a virtual CPU that is not running, so the tries are bounded. */
	for (attempt = 0; attempt < COPY_ATTEMPTS; attempt++) {
		begin = raw_seqcount_begin(&hold->seq);
		same_lock = READ_ONCE(hold->lock) == detail->lock;
		/* A torn copy is thrown away. */
		data_race(({ copy_hold(hold, time, detail); 0; }));
		/* Its read barrier also pairs with the cmpxchg in lm_hold_new(). */
		if (!read_seqcount_retry(&hold->seq, begin))
			return same_lock && lm_hold_get(handle);
	}
	return false;
}

int lm_holds_init(void)
{
	unsigned int nr = max(lm_params.max_waits / 16, 128U);
	size_t room = lm_stack_room();
	struct lm_hold *hold;
	void *stacks;

	holds = lm_alloc(nr * (sizeof(*holds) + STACKS_PER_HOLD * room), NUMA_NO_NODE);
	if (!holds)
		return -ENOMEM;
	for (hold = holds, stacks = holds + nr; hold < holds + nr; hold++) {
		hold->site = stacks;
		hold->ready.stack = stacks + room;
		hold->last.stack = stacks + 2 * room;
		hold->profile.stack = stacks + 3 * room;
		stacks += STACKS_PER_HOLD * room;
		seqcount_init(&hold->seq);
		INIT_LIST_HEAD(&hold->asking);
		list_add_tail(&hold->lru, &lru);
	}
	return 0;
}

void lm_holds_uninit(void)
{
	vfree(holds);
}
