// SPDX-License-Identifier: GPL-2.0
/*
 * Time lost and time caused by cgroup, for monitoring. As with the callers, these totals must
 * never go down, so the history cannot give them.
 *
 * Cgroups come and go without end, and each entry is a series in a monitor. So a cgroup gets an
 * entry only once it has enough time in one window, and "enough" rises as the table fills: a
 * flood of light cgroups leaves room for a heavy one. Until then its time goes to the entry for
 * all others. An entry is freed only after minutes with little to count, when monitors have read
 * it. If the cgroup comes back, it starts from 0 with a new epoch.
 */
#include <linux/hashtable.h>

#include "compat.h"
#include "history/workloads.h"

#define SUM_BITS	10
/* How many windows an idle entry is kept for, in a table that is over half full. */
#define CROWDED_WINDOWS	300
/*
 * Among many threads one always loses a little, and a healthy one may sleep often. A thread is
 * stalled by what makes a cause major in a verdict: these parts of a window, and long sleeps.
 */
#define LOCK_PERCENT	10
#define SLEEP_PERCENT	40
#define LONG_SLEEP_NS	(10 * NSEC_PER_MSEC)

struct lm_workload lm_workloads[LM_WORKLOADS];

static DEFINE_HASHTABLE(by_digest, 8);
static unsigned int used;
static u64 last_epoch;
/* The length of the window in hand, within limits, since storms and readers close windows early. */
static u64 period;

/* Scratch space for add_to_sum(). */
static struct sum {
	u64 key, time;
} sums[BIT(SUM_BITS)];

/* Which entry a row belongs to. */
struct entry_key {
	enum lockmod_account account;
	const char *cgroup;	/* NULL if the row has none */
	const struct lm_stack *stack;
	unsigned int nr_frames;
	u64 digest;
};

/* Returns the sum for @key. It is too low if a heavier key has taken its slot. */
static u64 add_to_sum(u64 key, u64 time)
{
	struct sum *sum = &sums[hash_64(key, SUM_BITS)];

	if (sum->key == key)
		time = lm_add_saturating(time, sum->time);
	if (time > sum->time)
		*sum = (struct sum){ key, time };
	return time;
}

/* From a thousandth of a window in an empty table to two windows in a full one. */
static u64 entry_threshold(void)
{
	return period / 1024 << used * 12 / LM_WORKLOADS;
}

/* A holder that waited for a CPU or another lock is a victim, and any task can end these waits. */
static bool holder_is_to_blame(union lm_traits traits)
{
	return traits.reason == LOCKMOD_REASON_TASK &&
	       traits.run_state != LOCKMOD_RUN_RUNNABLE && traits.run_state != LOCKMOD_RUN_LOCK &&
	       traits.type != LOCKMOD_TYPE_SEMAPHORE &&
	       !(traits.type == LOCKMOD_TYPE_PERCPU_READ && traits.evidence == LOCKMOD_EVIDENCE_RELEASE);
}

/* By the path and not the id, so that a service that is restarted goes on in its series. */
static u64 path_digest(const char *path, u64 digest)
{
	/* The path is padded with zeroes to a whole word. */
	do {
		digest = lm_mix(digest, get_unaligned((const u64 *)path));
		path += sizeof(u64);
	} while (path[-1]);
	return digest;
}

/* Returns false if @row is in no account. */
static bool key_of(struct lm_table *table, const struct lm_row *row, struct entry_key *key)
{
	const struct lm_process *process = lm_deref(table->base, row->process), *holder;
	unsigned int i;

	*key = (struct entry_key){ .stack = lm_deref(table->base, row->stack) };
	if (lm_kind_is(row->rec.kind, LOCKMOD_MEASURE_WAITS)) {
		key->account = LOCKMOD_ACCOUNT_LOST;
	} else if (lm_kind_is(row->rec.kind, LOCKMOD_MEASURE_SLEEPS)) {
		key->account = LOCKMOD_ACCOUNT_SLEPT;
		if (key->stack)
			key->nr_frames = min_t(unsigned int, lm_stack_depth(key->stack), LM_WORKLOAD_FRAMES);
	} else if (lm_kind_is(row->rec.kind, LOCKMOD_MEASURE_BLAME) && holder_is_to_blame(row->traits)) {
		holder = lm_deref(table->base, row->blame->holder_process);
		key->account = process && holder && process->cgroup_id == holder->cgroup_id ?
			       LOCKMOD_ACCOUNT_CAUSED_TO_ITSELF : LOCKMOD_ACCOUNT_CAUSED_TO_OTHERS;
		/* Without the waiter, it may have held up only itself. */
		process = process ? holder : NULL;
	} else {
		return false;
	}
	key->cgroup = process ? process->cgroup : NULL;
	key->digest = process ? path_digest(process->cgroup, key->account) : 0;
	for (i = 0; i < key->nr_frames; i++)
		key->digest = lm_mix_frame(key->digest, key->stack->ips[i]);
	return true;
}

/* A folded wait is in several rows, and this is true for one of them. */
static bool counts_time(const struct lm_row *row)
{
	return lockmod_rows[row->rec.kind].projections & 1;
}

static struct lm_workload *find(const struct entry_key *key)
{
	struct lm_workload *entry;

	hash_for_each_possible(by_digest, entry, node, key->digest)
		if (entry->digest == key->digest)
			return entry;
	return NULL;
}

static void create(const struct entry_key *key, u64 now)
{
	struct lm_workload *entry = lm_workloads;

	while (entry->epoch)
		entry++;
	last_epoch = max(now, last_epoch + 1);
	*entry = (struct lm_workload){
		.epoch = last_epoch, .account = key->account, .digest = key->digest, .active_at = now,
	};
	used++;
	if (!key->cgroup)
		return;
	strscpy(entry->cgroup, key->cgroup, sizeof(entry->cgroup));
	for (; entry->nr < key->nr_frames; entry->nr++)
		entry->ips[entry->nr] = key->stack->ips[entry->nr];
	hash_add(by_digest, &entry->node, key->digest);
}

static bool may_stall(enum lockmod_account account, const struct lm_row *row)
{
	if (account == LOCKMOD_ACCOUNT_SLEPT)
		return row->stats.time >= row->stats.count * LONG_SLEEP_NS;
	return account == LOCKMOD_ACCOUNT_LOST;
}

static void admit(struct lm_table *table, const struct lm_row *row, u64 now)
{
	u64 threshold = entry_threshold();
	struct entry_key key;

	if (used == LM_WORKLOADS || !counts_time(row) || !key_of(table, row, &key) || !key.cgroup ||
	    find(&key))
		return;
	/* Every healthy task sleeps briefly in many places, each of which would take an entry. */
	if (key.account == LOCKMOD_ACCOUNT_SLEPT) {
		if (!may_stall(key.account, row))
			return;
		threshold = max(threshold, period / 4);
	}
	if (add_to_sum(key.digest, row->stats.time) >= threshold)
		create(&key, now);
}

static void book(struct lm_table *table, const struct lm_row *row)
{
	struct lm_workload *entry;
	struct entry_key key;
	u64 stalled;

	if (!key_of(table, row, &key))
		return;
	entry = (key.cgroup ? find(&key) : NULL) ?: &lm_workloads[key.account];
	if (counts_time(row))
		entry->window_time = lm_add_saturating(entry->window_time, row->stats.time);
	if (!may_stall(key.account, row))
		return;
	/* Of a folded row, only the longest wait is known to be one thread's. */
	if (row->thread)
		stalled = add_to_sum(lm_mix(key.digest, row->thread), row->stats.time);
	else
		stalled = key.cgroup ? row->stats.max : 0;
	entry->window_stalled = max(entry->window_stalled, stalled);
}

static void close_window(struct lm_workload *entry, u64 length, u64 now)
{
	unsigned int percent = entry->account == LOCKMOD_ACCOUNT_SLEPT ? SLEEP_PERCENT : LOCK_PERCENT;
	u64 stalled = entry->window_stalled;

	if (stalled < length / 100 * percent)
		stalled = 0;
	/* Threads that waited side by side may end their waits in different windows. */
	if (stalled > length)
		stalled = min(stalled, now - entry->stalled_until);
	if (stalled > length / 2)
		entry->stalled_until = now;
	if (entry->window_time >= entry_threshold() / 4)
		entry->active_at = now;
	entry->time = lm_add_saturating(entry->time, entry->window_time);
	entry->stalled += stalled;
	entry->window_time = 0;
	entry->window_stalled = 0;
}

static void expire(struct lm_workload *entry, u64 now)
{
	u64 windows = used > LM_WORKLOADS / 2 ? CROWDED_WINDOWS : LM_LONG_AGO;

	if (!*entry->cgroup || now - entry->active_at < windows * lm_params.window_ns)
		return;
	hash_del(&entry->node);
	entry->epoch = 0;
	used--;
}

void lm_workloads_add(struct lm_table *table, u64 start, u64 now)
{
	struct lm_workload *entry;
	struct lm_rec *rec;

	period = clamp(now - start, lm_params.window_ns / 10, lm_params.window_ns);
	memset(sums, 0, sizeof(sums));
	lm_table_for_each(rec, table)
		if (lm_rec_row(rec))
			admit(table, lm_rec_row(rec), now);
	memset(sums, 0, sizeof(sums));
	lm_table_for_each(rec, table)
		if (lm_rec_row(rec))
			book(table, lm_rec_row(rec));
	for (entry = lm_workloads; entry < lm_workloads + LM_WORKLOADS; entry++) {
		if (!entry->epoch)
			continue;
		close_window(entry, now - start, now);
		expire(entry, now);
	}
}

/* The entry for all other cgroups is at the index of its account. */
void lm_workloads_init(u64 now)
{
	struct entry_key key = {};

	for (; key.account < LOCKMOD_NR_ACCOUNTS; key.account++)
		create(&key, now);
}
