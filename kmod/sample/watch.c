// SPDX-License-Identifier: GPL-2.0
#include <linux/hash.h>
#include <linux/ktime.h>
#include <linux/vmalloc.h>

#include "lib/code.h"
#include "lib/owner.h"
#include "lib/peek.h"
#include "lib/task.h"
#include "sample/holder.h"
#include "sample/stacks.h"
#include "sample/watch.h"

#define WAYS		8
/* A release is given up on this long after its holders were last seen. */
#define STALE_NS	(100 * NSEC_PER_MSEC)

/* The look that is being taken. */
static struct look {
	unsigned long lock;
	unsigned int type;
	enum lockmod_reason reason;
	u64 from, now;
	u64 oldest;		/* the start of the oldest wait that is known to be open */
	bool continuous;	/* a wait has been open since the last look */
	bool awaited;		/* only a release can name the holder */
	u64 identity;
	struct task_struct *task;	/* the holder, or the next one, or a candidate */
	struct lm_thread thread;
	u64 acquired;		/* when that task took the lock at @site, or 0 */
	struct lm_stack site;
} look ____cacheline_aligned;

static struct lm_watch *watches __read_mostly;
static unsigned int set_order __read_mostly;

static struct lm_watch *set_of(unsigned long lock)
{
	return watches + hash_long(lock, set_order) * WAYS;
}

/* Except in the sampler, the watch can pass to another lock at any time. */
struct lm_watch *lm_watch_find(unsigned long lock)
{
	struct lm_watch *set = set_of(lock), *watch;

	for (watch = set; watch < set + WAYS; watch++)
		if (READ_ONCE(watch->lock) == lock)
			return watch;
	return NULL;
}

/* Takes over the watch that was looked at longest ago. Its holds know which lock they are of. */
static struct lm_watch *start_watch(unsigned long lock)
{
	struct lm_watch *set = set_of(lock), *watch = set, *way;
	unsigned int i;

	for (way = set + 1; way < set + WAYS; way++)
		if (way->looked < watch->looked)
			watch = way;
	lm_release_cancel(watch->awaited);
	WRITE_ONCE(watch->looked, 0);
	WRITE_ONCE(watch->latest, 0);
	WRITE_ONCE(watch->previous, 0);
	WRITE_ONCE(watch->awaited, 0);
	for (i = 0; i < LM_LONGEST_HOLDS; i++)
		WRITE_ONCE(watch->longest[i], 0);
	watch->oldest = NULL;
	watch->visits = 0;
	WRITE_ONCE(watch->lock, lock);
	return watch;
}

/* Returns whether @wait is now the oldest that is known. */
static bool note_oldest(struct lm_watch *watch, struct lm_wait *wait,
			const struct lm_wait_snapshot *seen)
{
	if (watch->oldest && watch->oldest_start <= seen->start &&
	    lm_wait_still_open(watch->oldest, watch->oldest_seq))
		return false;
	watch->oldest = wait;
	watch->oldest_seq = seen->seq;
	watch->oldest_start = seen->start;
	return true;
}

/*
 * A task that dies with the lock leaves its address in it, and a later task may be given
 * that address. Returns whether this has been seen since the lock last changed hands.
 */
static bool is_orphaned(struct lm_watch *watch, const struct lm_wait_snapshot *seen)
{
	/* A holder that is about to die looks like a handover, though the lock still has it. */
	unsigned long address = (unsigned long)look.task ?: lm_owner_address(look.type, look.lock);
	bool orphaned = watch->orphaned;

	if (!look.continuous || address != watch->owner) {
		orphaned = !look.continuous && address && seen->traits.reason == LOCKMOD_REASON_UNKNOWN;
		watch->owner = address;
		watch->owner_start = 0;
	}
	if (look.task) {
		u64 start = READ_ONCE(look.task->start_time);

		orphaned |= watch->owner_start && start != watch->owner_start;
		watch->owner_start = start;
	}
	orphaned |= look.reason == LOCKMOD_REASON_UNKNOWN;
	WRITE_ONCE(watch->orphaned, orphaned);
	return orphaned;
}

bool lm_watch_orphaned(const struct lm_wait_snapshot *seen)
{
	struct lm_watch *watch = lm_watch_find(seen->lock);

	if (!lockmod_type_is(seen->traits.type, LOCKMOD_HAS_OWNER))
		return false;
	return watch && READ_ONCE(watch->looked) >= seen->start ? READ_ONCE(watch->orphaned) :
	       seen->traits.reason == LOCKMOD_REASON_UNKNOWN;
}

/* Finds out whether the holders are unnamed ones, and whether their release will be seen. */
static void find_unnamed(struct lm_watch *watch)
{
	unsigned long readers = look.task ? lm_holder_readers_lock(look.type, look.lock, look.task) : 0;
	struct task_struct *writer = lm_percpu_waiting_writer(look.type, look.lock);
	/* Readers wake only that writer, so their release is seen only if it has a traced wait. */
	bool untraced = writer && !lm_task_waits_for(writer, look.lock), certain;

	if (readers || writer)
		look.reason = LOCKMOD_REASON_READERS;
	look.awaited = (look.reason == LOCKMOD_REASON_READERS || look.reason == LOCKMOD_REASON_NO_OWNER) &&
		       lm_params.wake_probe && !untraced &&
		       lm_owner_count(readers ? LOCKMOD_TYPE_RT_WRITE : look.type, readers ?: look.lock);
	if (untraced || look.reason == LOCKMOD_REASON_TASK)
		lm_release_cancel(watch->awaited);

	/* A new writer or a new reader means that the last to leave has not held it all along. */
	look.identity = readers ? (unsigned long)look.task : 0;
	if (readers)
		look.task = NULL;
	if (look.awaited && (look.type == LOCKMOD_TYPE_RWSEM_READ || look.type == LOCKMOD_TYPE_RWSEM_WRITE)) {
		look.identity = lm_owner_last_reader(look.lock);
		look.task = lm_owner_hint(look.type, look.lock, &certain);
	}
}

/* Whether the look finds the holder of @hold, which is the lock's latest. */
static bool continues(struct lm_watch *watch, struct lm_hold *hold)
{
	if (!hold || !look.continuous)
		return false;
	if (watch->latest != watch->awaited)
		return !look.awaited && hold->reason == look.reason && hold->identity == look.identity;
	if (lm_release_is_filling(watch->awaited))
		return look.awaited;
	/* A reader may take its name out of the lock as it leaves. */
	return look.awaited && lm_release_is_awaited(watch->awaited) &&
	       (!look.identity || hold->identity == look.identity);
}

/*
 * Finds where the owner took the lock: at its last wait, if that ended while others were waiting,
 * and about when the hold began. Before that it can have let go and come back with no wait. An
 * rwsem's writer can at any time, by spinning.
 */
static void find_site(struct lm_hold *hold)
{
	u64 since = hold && look.type == LOCKMOD_TYPE_MUTEX ? hold->site_since :
							     max(look.from, look.oldest);

	look.acquired = lm_holder_site(look.task, look.lock, since, &look.site);
}

/* The claim of an earlier hold to stay among the longest: its length, less so as it ages. */
static u64 claim_of(unsigned long handle)
{
	struct lm_hold *hold = lm_hold_get(handle);

	if (!hold)
		return 0;
	lm_hold_keep(hold);
	return mul_u64_u64_div_u64(hold->to - hold->from, hold->to - hold->from, look.now - hold->from);
}

static void keep_if_long(struct lm_watch *watch, unsigned long handle)
{
	u64 least = U64_MAX, claim;
	unsigned int weakest = 0, i;

	for (i = 0; i < LM_LONGEST_HOLDS; i++) {
		claim = claim_of(watch->longest[i]);
		if (claim < least) {
			least = claim;
			weakest = i;
		}
	}
	if (claim_of(handle) > least)
		WRITE_ONCE(watch->longest[weakest], handle);
}

static struct lm_hold *start_hold(struct lm_watch *watch)
{
	struct lm_hold *hold = lm_hold_new(look.lock);
	/* It had the lock before the first wait began, unless it took it with no wait. */
	bool was_there = !look.continuous && look.from <= look.oldest;
	unsigned long handle;

	if (!hold)
		return NULL;
	hold->previous = watch->latest;
	hold->identity = look.identity;
	hold->type = look.type;
	hold->reason = look.reason;
	WRITE_ONCE(hold->from, look.from);
	WRITE_ONCE(hold->to, look.from);
	WRITE_ONCE(hold->first_look, ktime_get_mono_fast_ns());
	hold->settled = look.from;
	hold->site_since = max(look.from, look.oldest);
	hold->acquired = was_there ? look.oldest : look.now;
	hold->slack = was_there ? 0 : (look.now - look.from) / 2;
	if (look.task && !look.awaited) {
		hold->thread = look.thread;
		lm_process_describe(&hold->process, lm_process_size(look.task), look.task);
	}
	handle = lm_hold_publish(hold, look.awaited);

	if (watch->latest)
		keep_if_long(watch, watch->latest);
	WRITE_ONCE(watch->previous, watch->latest);
	WRITE_ONCE(watch->latest, handle);
	if (look.awaited) {
		lm_release_cancel(watch->awaited);
		WRITE_ONCE(watch->awaited, handle);
	}
	return hold;
}

static void set_site(struct lm_hold *hold)
{
	unsigned long generation = READ_ONCE(lm_code_generation);

	hold->acquired = look.acquired;
	hold->slack = 0;
	if (hold->site->rec.digest && hold->site_generation == generation)
		return;
	raw_write_seqcount_begin(&hold->seq);
	hold->site_generation = generation;
	lm_stack_copy(hold->site, &look.site);
	raw_write_seqcount_end(&hold->seq);
}

/* The look that began the latest hold was through a wait too young to vouch for the site. */
static void find_site_again(struct lm_tick *tick, struct lm_watch *watch)
{
	struct lm_hold *hold = lm_hold_get(watch->latest);
	struct task_struct *owner;

	if (!hold || hold->reason != LOCKMOD_REASON_TASK || hold->first_look < watch->looked ||
	    hold->site->rec.digest || hold->site_since <= watch->oldest_start)
		return;
	tick->spent += LM_COST_VISIT;
	hold->site_since = max(hold->from, watch->oldest_start);
	owner = lm_task_find(hold->thread.task.tid);
	look.acquired = owner ? lm_holder_site(owner, hold->lock, hold->site_since, &look.site) : 0;
	if (!look.acquired || look.acquired > watch->looked)
		return;
	set_site(hold);
	hold->last.has_site = true;
	hold->ready.has_site = true;
}

static void sample(struct lm_tick *tick, struct lm_hold *hold)
{
	u64 time = look.now - look.from;
	struct lm_sched sched;

	if (look.acquired)
		set_site(hold);
	if (look.reason == LOCKMOD_REASON_HANDOVER)
		lm_sched_describe(&sched, look.task, false);
	else
		lm_holder_sched(&sched, look.task);
	if (!lm_sample_state(hold, look.thread.rec.digest, &sched, time))
		return;
	hold->last.has_site = look.acquired;
	hold->last.age = lm_elapsed(hold->acquired, look.now);
	/* A wait that has ended is charged even if the first stack is late. */
	if (hold->settled == hold->from)
		hold->ready.has_site = look.acquired;
	if (look.reason != LOCKMOD_REASON_HANDOVER)
		lm_sample_stack(tick, hold, look.task, time);
}

/* Adds the look to the lock's latest hold, or to a new one. */
static bool record(struct lm_tick *tick, struct lm_watch *watch)
{
	struct lm_hold *latest = lm_hold_get(watch->latest), *hold;
	struct lm_hold *awaited = lm_hold_get(watch->awaited);

	if (look.task)
		lm_holder_describe(&look.thread, look.task);
	if (look.task && !look.awaited)
		look.identity = look.thread.rec.digest + lm_process_digest(look.task);
	if (latest)
		lm_sample_settle(latest);
	hold = continues(watch, latest) ? latest : NULL;
	look.acquired = 0;
	if (look.reason == LOCKMOD_REASON_TASK)
		find_site(hold);
	if (look.acquired && hold && hold->site->rec.digest &&
	    hold->site->rec.digest != look.site.rec.digest)
		hold = NULL;

	if (awaited && awaited != hold && (!look.continuous || look.now - awaited->to > STALE_NS))
		lm_release_cancel(watch->awaited);
	if (look.awaited)
		lm_releases_want(look.now);
	if (!hold) {
		tick->spent += LM_COST_RECORD;
		hold = start_hold(watch);
		if (!hold)
			return false;
	}
	lm_hold_keep(hold);
	WRITE_ONCE(hold->to, look.now);
	if (look.task)
		sample(tick, hold);
	return true;
}

/*
 * Looks at the lock of an open wait, unless this tick has done so since the wait began. If the lock
 * has no history, the look stands for the time from @since on. Returns NULL if the wait has ended.
 */
struct lm_watch *lm_watch_look(struct lm_tick *tick, struct lm_wait *wait,
			       const struct lm_wait_snapshot *seen, u64 since)
{
	struct lm_watch *watch = lm_watch_find(seen->lock) ?: start_watch(seen->lock);
	bool oldest = note_oldest(watch, wait, seen);

	if (watch->looked >= tick->start && watch->looked > seen->start) {
		if (oldest)
			find_site_again(tick, watch);
		return watch;
	}

	tick->spent += LM_COST_LOOK;
	look.lock = seen->lock;
	/* On PREEMPT_RT, a writer that waits for readers is the owner that later readers see. */
	look.type = seen->traits.type == LOCKMOD_TYPE_RT_WRITE ? LOCKMOD_TYPE_RT_READ : seen->traits.type;
	look.oldest = watch->oldest_start;
	look.continuous = look.oldest < watch->looked;
	if (!lm_hold_get(watch->latest))
		look.from = since;
	else
		look.from = look.continuous ? watch->looked : max(watch->looked, since);
	look.now = max(ktime_get_mono_fast_ns(), max(look.from, seen->start) + 1);
	look.reason = lm_owner_find(look.type, look.lock, &look.task);
	if (!lm_wait_still_open(wait, seen->seq))
		return NULL;

	if (is_orphaned(watch, seen)) {
		look.reason = LOCKMOD_REASON_UNKNOWN;
		look.task = NULL;
	}
	find_unnamed(watch);
	if (look.reason == LOCKMOD_REASON_HANDOVER)
		look.task = lm_holder_next(seen->task, look.type, look.lock);
	if (!record(tick, watch))
		return NULL;
	WRITE_ONCE(watch->looked, look.now);
	return watch;
}

/* The time up to which the lock's history can be charged. If it can be, that reaches @wanted. */
u64 lm_watch_settled(struct lm_watch *watch, u64 wanted)
{
	struct lm_hold *latest = lm_hold_get(watch->latest), *hold;

	if (latest && latest->settled < wanted)
		lm_sample_settle(latest);
	/* In this order, since the probe goes from one to the other. */
	if (lm_release_is_awaited(watch->awaited) || lm_release_is_filling(watch->awaited))
		return lm_hold_get(watch->awaited)->from;
	hold = lm_hold_get(watch->previous);
	if (hold && !list_empty(&hold->asking))
		return hold->settled;
	return latest ? latest->settled : watch->looked;
}

/* The handle of the hold of @lock whose release is awaited, or 0. */
unsigned long lm_watch_release(unsigned long lock)
{
	struct lm_watch *watch = lm_watch_find(lock);
	unsigned long handle = watch ? READ_ONCE(watch->awaited) : 0;
	struct lm_hold *hold = lm_hold_get(handle);

	return hold && READ_ONCE(hold->lock) == lock && lm_release_is_awaited(handle) ? handle : 0;
}

/*
 * For a stall of current that has its lock and times, fills in the holder that it waited for
 * longest. Returns false unless that was for more than @least.
 */
bool lm_watch_main_holder(struct lm_detail *detail, u64 least)
{
	struct lm_watch *watch = lm_watch_find(detail->lock);
	unsigned long main = 0, handle;
	struct lm_hold *hold;
	unsigned int i;
	u64 time;

	/* The latest is read first, since it moves to the others. */
	for (i = 0; watch && i < ARRAY_SIZE(watch->kept); i++) {
		handle = READ_ONCE(watch->kept[i]);
		hold = lm_hold_get(handle);
		time = hold ? lm_hold_overlap(hold, detail->start, detail->end, detail->end) : 0;
		/* lm_hold_describe() finds out if the hold has been reused. */
		if (time > least && (detail->aborted || !data_race(lm_hold_is_by(hold, current->pid)))) {
			least = time;
			main = handle;
		}
	}
	return main && lm_hold_describe(main, least, detail);
}

int lm_watches_init(void)
{
	unsigned int nr = max(lm_params.max_waits / 8, 256U);

	set_order = ilog2(nr / WAYS);
	watches = lm_alloc(nr * sizeof(*watches), NUMA_NO_NODE);
	return watches ? 0 : -ENOMEM;
}

void lm_watches_uninit(void)
{
	vfree(watches);
}
