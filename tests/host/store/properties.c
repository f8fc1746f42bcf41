// SPDX-License-Identifier: GPL-2.0
/*
 * Seeded property tests of the module's tables, folding, histograms and history.
 *
 * A seed picks the sizes, the waits, where windows end and so the order of all merging.
 */
#include <kselftest_harness.h>

#include "shim.h"

/* Keys here come with their process, so no task is looked at. */
#define LM_TASK_H
#define lm_process_digest(...)		0
#define lm_process_size(...)		0
#define lm_process_describe(...)	abort()

/* The history's choices depend on the time, which must follow from the seed. */
static u64 fake_now;
#define ktime_get_ns() fake_now

#include "history/ageing.c"
#include "history/history.c"
#include "history/pack.c"
#include "lib/stats.c"
#include "store/table.c"
#include "store/tally.c"

#define CPUS	3
#define TYPES	3
#define VALUES	512	/* at most, of each of stack, thread and lock */
#define WAITS	6000
#define TEXT	0xffffffff81000000
#define HEAVY	4	/* the first values, where there are heavy keys */

struct lm_params lm_params = { .window_ns = NSEC_PER_SEC, .stall_ns = 10 * NSEC_PER_MSEC };

void *lm_alloc(size_t size, int node)
{
	return calloc(1, size);
}

void lm_tables_hurry(void)
{
}

void lm_frames_not_sampled(void)
{
}

struct totals {
	struct lm_stats by_type[LOCKMOD_NR_PROJECTIONS][TYPES];
	u64 by_value[LOCKMOD_NR_PROJECTIONS][VALUES];
	u64 buckets[TYPES][LOCKMOD_NR_BUCKETS];
	u64 blame[TYPES];
	u64 full[VALUES];	/* by lock, the time in FULL rows */
};

static struct trial {
	u64 random;
	struct lm_table shared, scratch;
	struct lm_tallies own[CPUS];
	struct lm_spill_pool pool;
	struct lm_stack stacks[VALUES];
	struct lm_thread threads[VALUES];
	struct lm_process process;
	struct totals truth, found;
	u64 windows;
} trial, *const t = &trial;

static unsigned int seed, with_merges, with_others;
static struct __test_metadata *_metadata;

#define CHECK(condition) ({ ASSERT_TRUE(condition) TH_LOG("with seed %u", seed); })

static u32 below(u32 limit)
{
	return (u32)lm_mix(seed, ++t->random) % limit;
}

/* The expected values are worked out without the code under test. */
static void add_stats(struct lm_stats *sum, const struct lm_stats *part)
{
	sum->min = sum->count ? min(sum->min, part->min) : part->min;
	sum->max = max(sum->max, part->max);
	sum->count += part->count;
	sum->time += part->time;
	sum->spin += part->spin;
	sum->aborted += part->aborted;
}

static unsigned int bucket_of(u64 time)
{
	unsigned int i = 0;

	while (i < LOCKMOD_NR_BUCKETS - 1 && time >= BIT(LOCKMOD_BUCKET_SHIFT + i))
		i++;
	return i;
}

/* Books one wait as the probes do, and its blame as the sampler does. */
static void book(const u32 *value, unsigned int type, u64 time, unsigned int holders)
{
	u64 spin = time >> below(4);
	struct lm_stats wait = { 1, time, time, time, spin, { !below(8) } };
	struct lm_spill booked = { .time = time, .spin = spin, .aborted = wait.aborted };
	struct lm_tallies *own = &t->own[below(CPUS)];
	unsigned int i;
	struct lm_key key = {
		.traits = { .type = type, .cpu = own - t->own },
		.stack = &t->stacks[value[0]],
		.thread = &t->threads[value[1]],
		.lock = (value[2] + 1) * sizeof(long),
		.process = &t->process,
	};

	for (i = 0; i < LOCKMOD_NR_PROJECTIONS; i++) {
		add_stats(&t->truth.by_type[i][type], &wait);
		t->truth.by_value[i][value[i]] += time;
	}
	t->truth.buckets[type][bucket_of(time)]++;

	/* A wait that proves to be a stall may use the room that is kept for heavy ones. */
	key.heavy = time >= lm_params.stall_ns;
	booked.subject = (struct lm_subject){ key.lock, key.traits };
	booked.subject.refs.context = lm_table_get_context(&t->shared, &key);
	lm_tallies_book(own, lm_tally_get(own, lm_mix(key.lock + type, booked.subject.refs.context),
					  &booked.subject), &booked);
	if (!below(4)) {
		key.holder = &t->threads[below(holders)];
		key.holder_stack = &t->stacks[below(holders)];
		lm_table_get_shared(&t->shared, LOCKMOD_ROW_BLAME, &key)->stats.time += time;
		t->truth.blame[type] += time;
	}
}

static void book_any(unsigned int values)
{
	u32 value[] = { below(1 + below(values)), below(values), below(1 + below(values)) };

	book(value, below(TYPES), 1 + ((u64)below(U32_MAX) << 12 >> below(44)), values);
}

static u64 time_in_tallies(void)
{
	u64 total = lm_pool_time(&t->pool);
	unsigned int i;

	for (i = 0; i < CPUS; i++)
		total += lm_tallies_time(&t->own[i]);
	return total;
}

static void add_buckets(u64 *sum, void *base, struct lm_row *row)
{
	struct lm_tally tally;
	u64 count = 0;
	unsigned int i;

	lm_row_tally(base, row, &tally);
	for (i = 0; i < LOCKMOD_NR_BUCKETS; i++) {
		count += tally.buckets[i];
		if (lockmod_row_is_primary(row->rec.kind))
			sum[i] += tally.buckets[i];
	}
	CHECK(count == row->stats.count);
}

/* Takes the steps of the drain, with the CPUs in any order. */
static void close_window(u64 total)
{
	struct lm_span span = { .first = t->windows + 1, .last = t->windows + 1, .start = fake_now };
	unsigned int first = below(CPUS), i;

	t->windows++;
	fake_now += 1 + below(2 * NSEC_PER_SEC);
	span.end = fake_now;
	lm_ageing_make_room(&t->scratch, t->shared.size);
	for (i = 0; i < CPUS; i++)
		lm_tallies_collect(&t->own[(first + i) % CPUS], total);
	lm_pool_collect(&t->pool, &t->shared, total);
	lm_pack(&t->shared, &span, lm_history.windows.prev, U32_MAX);
}

static void find_row(struct lm_row *row)
{
	unsigned int kind = row->rec.kind, type = row->traits.type, i;
	struct lm_key key;

	if (lm_kind_is(kind, LOCKMOD_MEASURE_BLAME)) {
		t->found.blame[type] += row->stats.time;
		return;
	}
	lm_row_key(lm_history.base, row, &key);
	add_buckets(t->found.buckets[type], lm_history.base, row);
	for (i = 0; i < LOCKMOD_NR_PROJECTIONS; i++)
		if (kind == LOCKMOD_ROW_FULL || kind == LOCKMOD_ROW_STACK + i ||
		    kind == LOCKMOD_ROW_STACK_OTHER + i)
			add_stats(&t->found.by_type[i][type], &row->stats);
	if (kind == LOCKMOD_ROW_FULL)
		t->found.full[key.lock / sizeof(long) - 1] += row->stats.time;
	if (key.stack)
		t->found.by_value[0][key.stack->ips[0] - TEXT] += row->stats.time;
	if (key.thread)
		t->found.by_value[1][key.thread->task.tid] += row->stats.time;
	if (key.lock)
		t->found.by_value[2][key.lock / sizeof(long) - 1] += row->stats.time;
}

/* Every window is there, in order, and no block is lost. */
static void read_history(void)
{
	u32 blocks = lm_history.free_blocks;
	struct lm_window *window;
	struct lm_rec *rec;
	u64 last = 0;

	list_for_each_entry(window, &lm_history.windows, list) {
		CHECK(window->span.first == last + 1);
		last = window->span.last;
		blocks += window->blocks;
		lm_window_for_each(rec, window)
			if (lm_rec_row(rec))
				find_row(lm_rec_row(rec));
	}
	CHECK(last == t->windows);
	CHECK(blocks == lm_history.nr_blocks);
}

#define SAME(a, b) (!memcmp(a, b, sizeof(a)))

static void totals_survive_any_merging(void)
{
	unsigned int values = VALUES >> below(9), window = 8 << below(8), i, j;

	for (i = 1; i <= WAITS; i++) {
		book_any(values);
		/* No total may depend on which rows count as heavy. */
		if (i == WAITS || !below(window))
			close_window((u64)below(U32_MAX) << 20);
	}
	read_history();

	CHECK(SAME(t->found.by_type, t->truth.by_type));
	CHECK(SAME(t->found.blame, t->truth.blame));
	CHECK(SAME(t->found.buckets, t->truth.buckets));
	/* Folding may take time from a stack, thread or lock, and never gives it another's. */
	for (i = 0; i < LOCKMOD_NR_PROJECTIONS; i++)
		for (j = 0; j < VALUES; j++)
			CHECK(t->found.by_value[i][j] <= t->truth.by_value[i][j]);

	with_merges += lm_history.nr_windows < t->windows;
	with_others += !SAME(t->found.by_value, t->truth.by_value);
}

/* The heavy keys come anywhere among thousands of light ones, in each of many windows. */
static void heavy_keys_stay_whole(void)
{
	const unsigned int light = VALUES - HEAVY, waits = 1000;
	unsigned int window, i, j, at[HEAVY];

	for (window = 0; window < 24; window++) {
		for (j = 0; j < HEAVY; j++)
			at[j] = below(waits);
		for (i = 0; i < waits; i++) {
			book((u32[]){ HEAVY + below(light), HEAVY + below(light), HEAVY + below(light) },
			     below(TYPES), 1 + below(10000), VALUES);
			for (j = 0; j < HEAVY; j++)
				if (i == at[j])
					book((u32[]){ j, j, j }, j % TYPES, NSEC_PER_SEC >> below(4), VALUES);
		}
		close_window(time_in_tallies());
	}
	read_history();

	CHECK(SAME(t->found.by_type, t->truth.by_type));
	for (j = 0; j < HEAVY; j++)
		CHECK(t->found.full[j] == t->truth.by_value[2][j]);
	with_merges += lm_history.nr_windows < t->windows;
	with_others += !SAME(t->found.by_value, t->truth.by_value);
}

/* A year of 5 million waits a second, of 1 ms each, which is more time than 64 bits hold. */
static void a_year_does_not_wrap(void)
{
	const u64 daily = 5000000ULL * 86400, length = NSEC_PER_MSEC;
	struct lm_row day = {
		.rec.kind = LOCKMOD_ROW_FULL,
		.stats = { daily, daily * length, length, length, daily * length, { daily } },
	};
	struct lm_tally year = { .stats = LM_STATS_EMPTY }, part;
	struct lm_window *window;
	struct lm_rec *rec;
	unsigned int i;

	for (i = 0; i < 365; i++) {
		lm_table_absorb(&t->shared, NULL, &day, 0);
		close_window(0);
	}
	list_for_each_entry(window, &lm_history.windows, list) {
		lm_window_for_each(rec, window) {
			lm_row_tally(lm_history.base, lm_rec_row(rec), &part);
			lm_tally_merge(&year, &part);
		}
	}
	CHECK(year.stats.count == 365 * daily && year.stats.aborted == 365 * daily);
	CHECK(year.buckets[bucket_of(length)] == 365 * daily);
	CHECK(year.stats.time == U64_MAX && year.stats.spin == U64_MAX);
}

static void make_parts(void)
{
	unsigned int i, j, depth;

	for (i = 0; i < VALUES; i++) {
		depth = 1 + below(LM_MAX_DEPTH);
		for (j = 0; j < depth; j++)
			t->stacks[i].ips[j] = TEXT + i;
		lm_stack_seal(&t->stacks[i], depth);
		t->threads[i].rec = (struct lm_rec){
			lm_mix(i, 1), sizeof(t->threads[i]), LM_REC_THREAD
		};
		t->threads[i].task.tid = i;
	}
	t->process.rec = (struct lm_rec){ lm_mix(0, 2), sizeof(t->process), LM_REC_PROCESS };
}

static void make_table(struct lm_table *table, size_t size)
{
	lm_table_init(table, lm_alloc(lm_table_memory(size), NUMA_NO_NODE), size);
}

/* The sizes start at @own_kb for a CPU and half as many blocks of spills, and otherwise at the least that the module allows. */
static void try(void (*property)(void), size_t own_kb)
{
	size_t own, shared;
	unsigned int i;

	memset(t, 0, sizeof(*t));
	make_parts();
	fake_now = 0;
	own = min_t(size_t, own_kb << below(9), 1024) * SZ_1K / 2 / sizeof(struct lm_cpu_tally);
	shared = 32 * SZ_1K << below(6);
	lm_params.history_kb = 256 << below(2);

	lm_history = (struct lm_history){ .windows = LIST_HEAD_INIT(lm_history.windows) };
	first_free = 0;
	CHECK(!lm_history_init());
	make_table(&t->shared, shared);
	make_table(&t->scratch, shared);
	for (i = 0; i < CPUS; i++)
		lm_tallies_init(&t->own[i], lm_alloc(lm_tallies_memory(own), NUMA_NO_NODE), own,
				&t->shared, &t->pool);
	t->pool.size = min_t(size_t, own_kb << below(8), 256) / 2;
	t->pool.blocks = lm_alloc(t->pool.size * sizeof(struct lm_spill_block), NUMA_NO_NODE);

	property();

	for (i = 0; i < CPUS; i++)
		free(t->own[i].base);
	free(t->pool.blocks);
	free(t->scratch.base);
	free(t->shared.base);
	lm_history_uninit();
}

static void try_seeds(struct __test_metadata *test, void (*property)(void), size_t own_kb)
{
	unsigned int seeds = atoi(getenv("LOCKMOD_SEEDS") ?: "12");

	_metadata = test;
	for (seed = 1; seed <= seeds; seed++)
		try(property, own_kb);
}

FIXTURE(store) {};
FIXTURE_SETUP(store) {}
FIXTURE_TEARDOWN(store) {}

/* The harness's 30 seconds are too few for many seeds, or for a busy host. */
#define PROPERTY(name) TEST_F_TIMEOUT(store, name, 3600)

PROPERTY(totals_survive_any_order_of_merging)
{
	try_seeds(_metadata, totals_survive_any_merging, 2);
	EXPECT_TRUE(with_merges && with_others);
}

/* The CPUs have room, so that only the shared table, draining and ageing fold. */
/* Every sleep is heavy, and has a thread and a stack of its own. */
PROPERTY(sleeps_leave_room_to_describe_waits)
{
	const size_t size = 256 * SZ_1K;
	void *memory = calloc(1, lm_table_memory(size));
	struct lm_process process = { .rec = { 1, sizeof(process), LM_REC_PROCESS } };
	struct lm_thread thread = { .rec = { 0, sizeof(thread), LM_REC_THREAD } };
	struct lm_table table;
	struct lm_stack stack;
	struct lm_rec *rec;
	u64 count = 0;

	lm_table_init(&table, memory, size);
	for (u64 i = 1; i <= 10000; i++) {
		struct lm_key key = { .stack = &stack, .thread = &thread, .process = &process, .heavy = true };

		thread.rec.digest = lm_mix(i, 0);
		stack.ips[0] = TEXT + i;
		lm_stack_seal(&stack, 1);
		lm_row_charge(lm_table_get_shared(&table, LOCKMOD_ROW_SLEEP, &key),
			      &(struct lm_charge){ 1, 1, .first = true });
	}
	lm_table_for_each(rec, &table)
		count += lm_rec_row(rec) ? lm_rec_row(rec)->stats.count : 0;
	EXPECT_EQ(10000, count);
	EXPECT_TRUE(lm_table_takes_descriptions(&table));
	free(memory);
}

PROPERTY(heavy_keys_keep_their_full_rows)
{
	try_seeds(_metadata, heavy_keys_stay_whole, 1024);
	EXPECT_TRUE(with_merges && with_others);
}

PROPERTY(a_year_of_waits_does_not_wrap)
{
	try_seeds(_metadata, a_year_does_not_wrap, 2);
}

TEST_HARNESS_MAIN
