// SPDX-License-Identifier: GPL-2.0
#include <linux/bitfield.h>
#include <linux/hash.h>
#include <linux/ktime.h>
#include <linux/vmalloc.h>

#include "lib/code.h"
#include "lib/owner.h"
#include "lib/task.h"
#include "sample/releases.h"

#define SET_BITS	4
#define WAYS		8
#define NR_RELEASES	(WAYS << SET_BITS)

#define HANDLE_INDEX	GENMASK(6, 0)
#define HANDLE_SERIAL	GENMASK(LM_RELEASE_BITS - 1, 7)

/* The state. Only the sampler makes a release AWAITED, and then gives it a new serial. */
#define PHASE		GENMASK(1, 0)
#define SAMPLING	BIT(2)		/* the sampler's fields are being written */
#define SERIAL		GENMASK(13, 3)
#define USERS		GENMASK(30, 14)	/* of one that is DONE, which keep it from being reused */
#define ONE_USER	BIT(14)

enum { IDLE, AWAITED, FILLING, DONE };

atomic_t lm_releases_awaited __read_mostly;

static struct lm_release *releases;

static struct lm_release *set_of(unsigned long lock)
{
	return releases + hash_long(lock, SET_BITS) * WAYS;
}

static bool is_phase(int state, unsigned int phase)
{
	return FIELD_GET(PHASE, state) == phase;
}

static bool has_handle(int state, u32 handle)
{
	return FIELD_GET(SERIAL, state) == FIELD_GET(HANDLE_SERIAL, handle);
}

static u32 handle_of(const struct lm_release *release, int state)
{
	return FIELD_PREP(HANDLE_INDEX, release - releases) |
	       FIELD_PREP(HANDLE_SERIAL, FIELD_GET(SERIAL, state));
}

static struct lm_release *release_of(u32 handle)
{
	return &releases[FIELD_GET(HANDLE_INDEX, handle)];
}

static struct lm_release *find_awaited(unsigned long lock, int *state)
{
	struct lm_release *set = set_of(lock), *release;

	for (release = set; release < set + WAYS; release++) {
		/* Pairs with the release in start(). */
		*state = atomic_read_acquire(&release->state);
		if (is_phase(*state, AWAITED) && READ_ONCE(release->lock) == lock)
			return release;
	}
	return NULL;
}

/* Takes a release that was seen in @state out of AWAITED, unless someone else does first. */
static bool stop_awaiting(struct lm_release *release, int state, unsigned int phase)
{
	int seen = state;

	/* Only SAMPLING can change meanwhile, and does so twice a tick. */
	while (!atomic_try_cmpxchg(&release->state, &state, (state & ~PHASE) | phase))
		if ((state ^ seen) & ~SAMPLING)
			return false;
	atomic_dec(&lm_releases_awaited);
	return true;
}

/* Reuses the way that was wanted longest ago. */
static struct lm_release *start(unsigned long lock, u64 since)
{
	struct lm_release *set = set_of(lock), *release = NULL, *way;
	int state, old = 0, serial;

	for (way = set; way < set + WAYS; way++) {
		state = atomic_read(&way->state);
		if ((is_phase(state, IDLE) || is_phase(state, DONE)) && !(state & USERS) &&
		    (!release || way->last_seen < release->last_seen)) {
			release = way;
			old = state;
		}
	}
	if (!release || !atomic_try_cmpxchg(&release->state, &old, old & ~PHASE))
		return NULL;

	WRITE_ONCE(release->lock, lock);
	release->since = since;
	release->sampled = 0;
	release->candidate = 0;
	lm_profile_reset(&release->profile);
	serial = FIELD_GET(SERIAL, old) % FIELD_MAX(SERIAL) + 1;
	atomic_inc(&lm_releases_awaited);
	/* Pairs with the acquire in find_awaited(). */
	atomic_set_release(&release->state, FIELD_PREP(SERIAL, serial) | SAMPLING | AWAITED);
	return release;
}

/*
 * Asks for the next release of @lock, for a wait that has been behind its present holders
 * from @since on. Returns NULL if there is no room. Otherwise the sampler's fields may
 * be changed until lm_release_sampled().
 */
struct lm_release *lm_release_await(unsigned long lock, u64 since, u32 *handle)
{
	int state;
	struct lm_release *release = find_awaited(lock, &state);

	if (!release || !atomic_try_cmpxchg(&release->state, &state, state | SAMPLING)) {
		release = start(lock, since);
		if (!release)
			return NULL;
		release->last_seen = 0;
	}
	*handle = handle_of(release, atomic_read(&release->state));
	WRITE_ONCE(release->since, min(release->since, since));
	return release;
}

void lm_release_sampled(struct lm_release *release)
{
	/* Pairs with the acquire in confirmed(). */
	atomic_fetch_andnot_release(SAMPLING, &release->state);
}

/* Whether the probe is still writing it. If so, it counts as wanted @now, and is not reused first. */
bool lm_release_keep_filling(u32 handle, u64 now)
{
	struct lm_release *release = release_of(handle);
	int state = atomic_read(&release->state);

	if (!has_handle(state, handle) || !is_phase(state, FILLING))
		return false;
	release->last_seen = now;
	return true;
}

/* For those that no wait has wanted since @before, so that the probe has nothing to do. */
void lm_releases_cancel_stale(u64 before)
{
	struct lm_release *release;
	int state;

	for (release = releases; release < releases + NR_RELEASES; release++) {
		state = atomic_read(&release->state);
		if (is_phase(state, AWAITED) && release->last_seen < before)
			stop_awaiting(release, state, IDLE);
	}
}

/* If @lock is a percpu rwsem, the writer that sleeps until its readers have left, or NULL. */
struct task_struct *lm_percpu_waiting_writer(unsigned int type, unsigned long lock)
{
	struct task_struct *writer;
	bool certain;

	if (type != LOCKMOD_TYPE_PERCPU_READ && type != LOCKMOD_TYPE_PERCPU_WRITE)
		return NULL;
	writer = lm_owner_hint(type, lock, &certain);
	return writer && !task_is_running(writer) ? writer : NULL;
}

/* Whether it may yet come. */
bool lm_release_is_awaited(u32 handle)
{
	int state = atomic_read(&release_of(handle)->state);

	return has_handle(state, handle) && (is_phase(state, AWAITED) || is_phase(state, FILLING));
}

/* The handle of the release of @lock that is awaited, or 0. */
u32 lm_release_wanted(unsigned long lock)
{
	struct lm_release *release;
	int state;

	release = atomic_read(&lm_releases_awaited) ? find_awaited(lock, &state) : NULL;
	return release ? handle_of(release, state) : 0;
}

/* Returns NULL unless it was still awaited. One that was asked for after @handle is another's. */
static struct lm_release *claim(u32 handle, unsigned int phase)
{
	struct lm_release *release = release_of(handle);
	int state = atomic_read(&release->state);

	return has_handle(state, handle) && is_phase(state, AWAITED) &&
	       stop_awaiting(release, state, phase) ? release : NULL;
}

/* The lock has changed hands. If that release was missed, the next must not pass for it. */
void lm_release_cancel(u32 handle)
{
	if (handle)
		claim(handle, IDLE);
}

/* Current is letting the lock go at @site. */
void lm_release_report(u32 handle, const struct lm_stack *site)
{
	struct lm_release *release = claim(handle, FILLING);

	if (!release)
		return;
	release->time = ktime_get_mono_fast_ns();
	release->code_generation = READ_ONCE(lm_code_generation);
	lm_holder_describe(&release->thread, current);
	lm_process_describe(&release->process, lm_process_size(current), current);
	lm_stack_copy(&release->site, site);
	/* Pairs with the cmpxchg in lm_release_get(). */
	atomic_fetch_add_release(DONE - FILLING, &release->state);
}

/* For a wait on @lock. Returns NULL unless it has come, and is still remembered. */
struct lm_release *lm_release_get(u32 handle, unsigned long lock)
{
	struct lm_release *release = release_of(handle);
	int state = atomic_read(&release->state);

	/* This goes round again only after another CPU has made progress. */
	do {
		if (!has_handle(state, handle) || !is_phase(state, DONE))
			return NULL;
	} while (!atomic_try_cmpxchg(&release->state, &state, state + ONE_USER));

	/* A long wait can keep a handle until the serials have wrapped. */
	if (lock == release->lock || lock == release->lock + LM_INNER_RT_MUTEX)
		return release;
	lm_release_put(release);
	return NULL;
}

/* @release may be NULL. */
void lm_release_put(struct lm_release *release)
{
	/* Pairs with the cmpxchg in start(). */
	if (release)
		atomic_fetch_sub_release(ONE_USER, &release->state);
}

/* The candidate's profile, if it proved to be the holder. */
static const struct lm_profile *confirmed(struct lm_release *release)
{
	/* Pairs with lm_release_sampled(). */
	if (atomic_read_acquire(&release->state) & SAMPLING)
		return NULL;
	return release->sampled && release->candidate == release->thread.rec.digest ?
	       &release->profile : NULL;
}

static const struct lm_stack *site_of(const struct lm_release *release)
{
	return release->code_generation == READ_ONCE(lm_code_generation) ? &release->site : NULL;
}

/* Divides @time among the states that the holder was seen in. @key has the waiter. */
void lm_release_charge(struct lm_release *release, struct lm_table *table, struct lm_key *key,
		       u64 time, unsigned int samples)
{
	const struct lm_profile *profile = confirmed(release);
	u64 hold = lm_elapsed(READ_ONCE(release->since), release->time);
	struct lm_charge rest = { time, time, hold, hold, samples, true }, part;
	unsigned int state;

	key->traits.reason = LOCKMOD_REASON_TASK;
	key->traits.evidence = LOCKMOD_EVIDENCE_RELEASE;
	key->holder = &release->thread;
	key->holder_process = &release->process;
	key->holder_site = site_of(release);
	for (state = 0; profile && state < LOCKMOD_NR_RUN_STATES; state++) {
		if (!profile->states[state] || state == profile->sched.run_state)
			continue;
		part = rest;
		part.time = mul_u64_u64_div_u64(time, profile->states[state], release->sampled);
		part.samples = div64_u64(samples * part.time, time);
		part.first = false;
		key->traits.run_state = state;
		if (part.time && part.time < rest.time) {
			lm_table_charge(table, key, &part);
			rest.time -= part.time;
			rest.samples -= part.samples;
		}
	}
	key->traits.run_state = profile ? profile->sched.run_state : LOCKMOD_RUN_UNKNOWN;
	/* One stack stands for the rest only if it has most of it. */
	if (profile && profile->time > profile->states[profile->sched.run_state] / 2)
		key->holder_stack = lm_profile_stack(profile);
	lm_table_charge(table, key, &rest);
}

/* Names @holder, which a wait has been behind for holder->time. */
void lm_release_describe(struct lm_release *release, struct lm_holder *holder)
{
	const struct lm_profile *profile = confirmed(release);
	u64 before;

	holder->reason = LOCKMOD_REASON_TASK;
	holder->evidence = LOCKMOD_EVIDENCE_RELEASE;
	lm_holder_set_thread(holder, &release->thread);
	lm_holder_set_site(holder, site_of(release));
	if (!profile)
		return;
	holder->sched = profile->sched;
	/* The profile may be older than the wait. */
	before = lm_elapsed(holder->time, release->sampled);
	if (lm_profile_stack(profile) && profile->time > before) {
		holder->stack_time = profile->time - before;
		lm_stack_copy(&holder->stack, &profile->stack);
	}
}

int lm_releases_init(void)
{
	BUILD_BUG_ON(FIELD_MAX(HANDLE_INDEX) + 1 != NR_RELEASES);
	BUILD_BUG_ON(FIELD_MAX(HANDLE_SERIAL) != FIELD_MAX(SERIAL));
	releases = lm_alloc(NR_RELEASES * sizeof(*releases), NUMA_NO_NODE);
	return releases ? 0 : -ENOMEM;
}

void lm_releases_uninit(void)
{
	vfree(releases);
}
