// SPDX-License-Identifier: GPL-2.0
/*
 * Long waits, kept whole: a ring of the latest, and a set of the longest.
 *
 * In the set, a stall counts half as much for every LM_LONG_AGO windows of age. All
 * decay alike, so each has a fixed rank: the logarithm of its length plus the time at
 * which it ended. The waiters of one incident get only a few slots between them, and
 * repeats of an incident, which have the same stack, make room before anything else does.
 */
#include <linux/delay.h>
#include <linux/ktime.h>
#include <linux/vmalloc.h>

#include "store/stalls.h"

#define SLOTS_PER_INCIDENT	4
#define STACK_HASHES		256
/* A doubling of the length adds 1 << RANK_SHIFT to the rank. */
#define RANK_SHIFT		10
#define ATTEMPTS		8
#define PATIENCE_NS		(20 * NSEC_PER_MSEC)

struct stall {
	unsigned int seq;	/* odd while someone is writing it */
	struct lm_detail detail;
};

struct lm_stall_store {
	struct stall *stalls;
	atomic_t last_slot;
	atomic64_t last_serial;
	u64 last_written;
	/* What choosing a slot in the set needs, apart so that it spans few cache lines. */
	struct ranking {
		u64 rank, end;
		unsigned long lock;
		u8 stack;	/* a hash */
	} longest[LM_LONGEST_STALLS];
};

struct lm_stall_store lm_stalls, lm_sleeps;

static bool claim(struct stall *stall)
{
	unsigned int seq = READ_ONCE(stall->seq);

	/* Fully ordered, which pairs with the barrier in lm_stalls_read(). */
	return !(seq & 1) && cmpxchg(&stall->seq, seq, seq + 1) == seq;
}

static void release(struct stall *stall)
{
	/* Pairs with the acquire in lm_stalls_read(), and with the next claim(). */
	smp_store_release(&stall->seq, READ_ONCE(stall->seq) + 1);
}

static u64 rank_of(u64 time, u64 end)
{
	unsigned int order = __fls(time);
	u64 length = ((u64)order << RANK_SHIFT) + (time >> (order - RANK_SHIFT));

	return length + end / (LM_LONG_AGO * lm_params.window_ns >> RANK_SHIFT);
}

static u8 stack_hash(const struct lm_detail *detail)
{
	return detail->stack.rec.digest >> 56;
}

/* The lowest-ranked of some of the slots. */
struct weakest {
	unsigned int nr, slot;
	u64 rank;
};

static void consider(struct weakest *weakest, unsigned int slot, u64 rank)
{
	if (!weakest->nr++ || rank < weakest->rank) {
		weakest->slot = slot;
		weakest->rank = rank;
	}
}

/* Returns false if a stall of @rank deserves no slot. */
static bool choose_slot(const struct ranking *longest, const struct lm_detail *detail, u64 rank,
			struct weakest *choice)
{
	struct weakest all = {}, peers = {}, repeats = {};
	u8 by_stack[STACK_HASHES] = {};
	unsigned int i;

	for (i = 0; i < LM_LONGEST_STALLS; i++)
		by_stack[READ_ONCE(longest[i].stack)]++;
	for (i = 0; i < LM_LONGEST_STALLS; i++) {
		u64 theirs = READ_ONCE(longest[i].rank);

		consider(&all, i, theirs);
		if (by_stack[READ_ONCE(longest[i].stack)] > SLOTS_PER_INCIDENT)
			consider(&repeats, i, theirs);
		/* Sleeps have no lock, and are of one incident if they have one stack. */
		if (READ_ONCE(longest[i].lock) == detail->lock &&
		    (detail->lock || READ_ONCE(longest[i].stack) == stack_hash(detail)) &&
		    READ_ONCE(longest[i].end) >= detail->start)
			consider(&peers, i, theirs);
	}

	if (peers.nr >= SLOTS_PER_INCIDENT) {
		*choice = peers;
	} else if (!all.rank || !repeats.nr) {
		*choice = all;
	} else {
		*choice = repeats;
		/* However long they are, repeats have no claim to more than half of the set. */
		if (by_stack[stack_hash(detail)] < SLOTS_PER_INCIDENT)
			return rank > all.rank || repeats.nr > LM_LONGEST_STALLS / 2;
	}
	return rank > choice->rank;
}

/* Returns false if the stall deserved a slot, and other CPUs kept getting in its way. */
static bool keep_if_long(struct lm_stall_store *store, const struct lm_detail *detail)
{
	struct ranking *longest = store->longest;
	u64 rank = rank_of(detail->end - detail->start, detail->end);
	unsigned int attempt;

	for (attempt = 0; attempt < ATTEMPTS; attempt++) {
		struct weakest old;
		struct stall *stall;
		unsigned int i;

		if (!choose_slot(longest, detail, rank, &old))
			return true;
		i = old.slot;
		stall = &store->stalls[LM_RECENT_STALLS + i];
		if (!claim(stall))
			continue;
		if (READ_ONCE(longest[i].rank) != old.rank) {
			release(stall);
			continue;
		}
		WRITE_ONCE(longest[i].rank, rank);
		WRITE_ONCE(longest[i].end, detail->end);
		WRITE_ONCE(longest[i].lock, detail->lock);
		WRITE_ONCE(longest[i].stack, stack_hash(detail));
		stall->detail = *detail;
		release(stall);
		return true;
	}
	return false;
}

/* Interrupts are off. Returns a stall to fill in and commit, or NULL if it is lost. */
struct lm_detail *lm_stalls_reserve(struct lm_stall_store *store)
{
	unsigned int attempt;

	for (attempt = 0; attempt < ATTEMPTS; attempt++) {
		unsigned int slot = atomic_inc_return(&store->last_slot);
		struct stall *stall = &store->stalls[slot % LM_RECENT_STALLS];

		if (!claim(stall))
			continue;
		/* After the claim, for lm_stalls_serial(). */
		WRITE_ONCE(stall->detail.serial, atomic64_inc_return(&store->last_serial));
		return &stall->detail;
	}
	return NULL;
}

/* It lasted at least a millisecond. Returns false if it will not be kept as long as it should. */
bool lm_stalls_commit(struct lm_stall_store *store, struct lm_detail *detail)
{
	bool kept = keep_if_long(store, detail);

	release(container_of(detail, struct stall, detail));
	return kept;
}

/* Any context. A reader knows of one that is not stored by the gap in the serials. */
void lm_stalls_drop(struct lm_stall_store *store)
{
	atomic64_inc(&store->last_serial);
}

/* Process context. A serial up to which every stall has been written; if it can, the newest. */
u64 lm_stalls_serial(struct lm_stall_store *store)
{
	/* Pairs with the increment in lm_stalls_reserve(): its slot is claimed by then. */
	u64 last = atomic64_read_acquire(&store->last_serial);
	u64 deadline = ktime_get_ns() + PATIENCE_NS;
	u64 written = READ_ONCE(store->last_written);
	unsigned int i, seq;

	for (i = 0; last != written && i < LM_RECENT_STALLS; i++) {
		seq = READ_ONCE(store->stalls[i].seq);
		while (seq & 1 && READ_ONCE(store->stalls[i].seq) == seq) {
			if (ktime_get_ns() > deadline)
				return written;
			usleep_range(50, 100);
		}
	}
	WRITE_ONCE(store->last_written, last);
	return last;
}

/* Returns false unless there is a stall at @index whose serial is above @after. */
bool lm_stalls_read(struct lm_stall_store *store, unsigned int index, u64 after,
		    struct lm_detail *detail)
{
	struct stall *stall = &store->stalls[index];
	/* Pairs with release(). */
	unsigned int seq = smp_load_acquire(&stall->seq);

	if (seq & 1 || READ_ONCE(stall->detail.serial) <= after)
		return false;
	/* A torn copy is thrown away. */
	data_race(*detail = stall->detail);
	/* Pairs with claim(). */
	smp_rmb();
	return READ_ONCE(stall->seq) == seq;
}

/* Process context. It goes through both stores. */
void lm_stalls_rewrite(void (*rewrite)(struct lm_detail *detail, void *arg), void *arg)
{
	struct stall *stall;

	for (stall = lm_stalls.stalls; stall < lm_sleeps.stalls + LM_STALLS; stall++) {
		preempt_disable();
		while (!claim(stall)) {
			preempt_enable();
			usleep_range(50, 100);
			preempt_disable();
		}
		if (stall->detail.serial)
			rewrite(&stall->detail, arg);
		release(stall);
		preempt_enable();
	}
}

int lm_stalls_init(void)
{
	lm_stalls.stalls = lm_alloc(2 * LM_STALLS * sizeof(struct stall), NUMA_NO_NODE);
	if (!lm_stalls.stalls)
		return -ENOMEM;
	lm_sleeps.stalls = lm_stalls.stalls + LM_STALLS;
	return 0;
}

void lm_stalls_uninit(void)
{
	vfree(lm_stalls.stalls);
}
