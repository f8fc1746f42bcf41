// SPDX-License-Identifier: GPL-2.0
/* When memory runs short, detail is lost and events are not. */
#include <pthread.h>

#include "fixture.h"

#define TINY "cpu_table_kb=2 fold_table_kb=32 history_kb=256"

static uint64_t bucket_sum(json_object *row)
{
	json_object *bucket;
	uint64_t sum = 0;

	for_each_item(bucket, row, "/histogram")
		sum += number(bucket, "/count");
	return sum;
}

GUEST_TEST(tiny_tables_stay_exact_by_type)
{
	static const char *const views[] = { "--by type", "--by type,caller", "--by type,thread",
					     "--by type,lock", "--by type,lock,thread" };
	struct truth truth;
	json_object *json;
	uint64_t time = 0;

	load(TINY);
	lmt("poke rounds=20000 locks=20000 paths=4096");
	truth = lmt("pair semaphore rounds=30 hold_us=30000");
	shell("lockmod-read record -q -o /run/tiny.data");

	for (size_t i = 0; i < ARRAY_LEN(views); i++) {
		json = report("-i /run/tiny.data -Y semaphore --histogram %s", views[i]);
		EXPECT_EQ(20030, number(json, "/total/contended")) TH_LOG("%s", views[i]);
		EXPECT_EQ(20000, number(json, "/total/aborted"));
		EXPECT_EQ(20030, bucket_sum(at(json, "/total")));
		time = time ?: number(json, "/total/wait_total_ns");
		EXPECT_EQ(time, number(json, "/total/wait_total_ns"));
	}
	EXPECT_GT(time, truth.time * 9 / 10);
	EXPECT_GT(number(json, "/folded/contended"), 10000);
	EXPECT_GT(number(json, "/unattributed/contended"), 10000);
	EXPECT_NE(NULL, strstr(shell("lockmod-read -i /run/tiny.data 2>&1"), "Folded: "));
	EXPECT_TRUE(adds_up(report("-i /run/tiny.data")));
}

GUEST_TEST(sixteen_thousand_locks)
{
	json_object *json;

	load("");
	lmt("poke rounds=16384 locks=16384");
	json = report("-l -Y semaphore -k contended -E 1");
	EXPECT_EQ(16384, number(json, "/total/contended"));
	EXPECT_EQ(16384, 1 + number(json, "/omitted"));
	EXPECT_EQ(1, number(json, "/rows/0/contended"));
	json = report("--by caller");
	EXPECT_EQ(16384, sum_callers(json, "/contended", "lmt_poke"));
	EXPECT_TRUE(adds_up(json));
}

/* The noise fills every table, and the history has to age. */
GUEST_TEST(heavy_rows_keep_their_detail_in_noise)
{
	json_object *json, *row;
	uint64_t time, detailed = 0;

	load("history_kb=2048");
	for (int i = 0; i < 2; i++)
		lmt_start("noise", "poke rounds=-1 paths=3000 locks=3000 first=%d", i * 1500);
	for (int i = 0; i < 6; i++)
		lmt_start("heavy", "take mutex site=%c hold_us=1000 rounds=-1", 'a' + i % 3);
	sleep_ms(4000);
	shell("lockmod-read record -q -o /run/noise.data");
	guest_reset();

	json = report("-i /run/noise.data -Y mutex,rt-mutex --by lock,caller,thread");
	time = number(json, "/total/wait_total_ns");
	for_each_item(row, json, "/rows")
		if (!strcmp(text_if_any(row, "/thread/comm"), "heavy"))
			detailed += number(row, "/wait_total_ns");
	TH_LOG("%lu%% of the time has every dimension", detailed * 100 / time);
	EXPECT_GT(detailed, time / 10 * 8);
}

static void *poke_once(void *unused)
{
	lmt("poke");
	return NULL;
}

/* Collected as it happens, since the history would have to age them. */
GUEST_TEST(twenty_thousand_threads)
{
	pthread_attr_t small;
	json_object *json;
	pid_t recorder;

	load("");
	unlink("/run/threads.data");
	recorder = shell_start("exec lockmod-read record -b -o - >/run/threads.data");
	AWAIT(!access("/run/threads.data", F_OK) && *read_file("/run/threads.data"));

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 128 * 1024);
	for (int i = 0; i < 20000; i++) {
		pthread_t thread;

		ASSERT_EQ(0, pthread_create(&thread, &small, poke_once, NULL));
		pthread_join(thread, NULL);
	}
	kill(recorder, SIGINT);
	finish(recorder);

	json = report("-i /run/threads.data -t -Y semaphore -E 1");
	EXPECT_EQ(20000, number(json, "/total/contended"));
	EXPECT_EQ(20000, 1 + number(json, "/omitted"));
	EXPECT_EQ(0, number(json, "/unattributed/contended"));
	EXPECT_EQ(0, number(json, "/counters/no_slot"));
	EXPECT_EQ(20000, sum_callers(report("--by caller"), "/contended", "lmt_poke"));
}

static void check_one_key(struct __test_metadata *_metadata, const char *parameters)
{
	pid_t pokers[4];
	struct truth longest;
	json_object *json;

	load(parameters);
	for (size_t i = 0; i < ARRAY_LEN(pokers); i++)
		pokers[i] = lmt_start("poker", "poke rounds=5000");
	longest = lmt("poke hold_us=2000000");
	for (size_t i = 0; i < ARRAY_LEN(pokers); i++)
		finish(pokers[i]);

	json = report("-l -Y semaphore");
	ASSERT_EQ(1, length(json, "/rows"));
	EXPECT_EQ(20001, number(json, "/rows/0/contended"));
	EXPECT_WITHIN(number(json, "/rows/0/wait_max_ns"), longest.time, 10);
	EXPECT_TRUE(adds_up(report("--by type")));
}

GUEST_TEST(every_cpu_on_one_key)
{
	check_one_key(_metadata, "");
}

/* There is no room for a row in a CPU's own table, so all of them add to a shared one. */
GUEST_TEST(every_cpu_on_one_folded_key)
{
	check_one_key(_metadata, "cpu_table_kb=2");
}

GUEST_TEST(nothing_stays_open_after_a_storm)
{
	json_object *json, *before;
	pid_t irqs;

	load("");
	irqs = lmt_start("irqs", "irqs rounds=-1 hold_us=2000 gap_us=5000");
	shell("storm 2");
	AWAIT(number(report("-S lmt_in_"), "/total/contended"));
	stop(irqs);

	before = report("-S lmt_in_");
	sleep_ms(2000);
	EXPECT_TRUE(json_object_equal(at(before, "/total"), at(report("-S lmt_in_"), "/total")));
	json = report("waiters");
	EXPECT_LT(length(json, "/chains") ? number(json, "/chains/0/wait_max_ns") : 0, 2000 * MS);
}

GUEST_TEST(a_wait_begun_before_the_load_is_counted_as_lost)
{
	pid_t holder = lmt_hold("holder", "semaphore"), waiter = lmt_block("waiter", "semaphore");
	json_object *json;

	load("");
	stop(holder);
	finish(waiter);
	json = report("--by caller");
	EXPECT_GE(number(json, "/counters/unmatched"), 1);
	EXPECT_EQ(0, sum_callers(json, "/contended", "lmt_site_b"));
	EXPECT_TRUE(adds_up(json));
}

GUEST_TEST(waits_without_a_slot_are_counted_as_lost)
{
	pid_t holder, waiters[80];
	json_object *json;

	load("max_waits=64");
	holder = lmt_hold("holder", "semaphore");
	for (size_t i = 0; i < ARRAY_LEN(waiters); i++)
		waiters[i] = lmt_block("waiter", "semaphore");
	stop(holder);
	for (size_t i = 0; i < ARRAY_LEN(waiters); i++)
		finish(waiters[i]);

	json = report("-Y semaphore");
	/* Four of the spare slots go to this lock. */
	EXPECT_EQ(68, number(json, "/total/contended"));
	EXPECT_GE(number(json, "/counters/no_slot"), 12);
	EXPECT_GE(number(json, "/counters/unmatched"), 12);
	EXPECT_TRUE(adds_up(report("--by type")));
}

static void check_incident(struct __test_metadata *_metadata, int lock)
{
	pid_t holder = lmt_hold("culprit", "mutex lock=%d", lock);
	pid_t waiter = lmt_block("victim", "mutex lock=%d", lock);
	json_object *json;

	sleep_ms(1000);
	stop(holder);
	finish(waiter);
	json = report("-o --by thread,caller -p %d", waiter);
	EXPECT_STREQ("lmt_site_a", text(json, "/rows/0/caller/function"));
	EXPECT_EQ(holder, number(json, "/rows/0/thread/pid"));
	json = report("--by caller,lock,blocker -p %d -S lmt_site_b", waiter);
	EXPECT_EQ(holder, number(json, "/rows/0/blocker/pid"));
	json = report("stalls -p %d", waiter);
	EXPECT_EQ(holder, number(json, "/stalls/0/holder/thread/pid"));
}

/* Endless new stacks, tasks and locks, with a hundred windows to the second. */
GUEST_TEST(months_in_minutes)
{
	unsigned int seconds = atoi(getenv("LOCKMOD_SOAK_SECONDS") ?: "8");
	uint64_t end = now_ms() + seconds * 1000, pokes = 0;
	json_object *json;
	char *memory;

	load("window_ms=10 history_kb=1024");
	memory = read_file("/sys/module/lockmod/parameters/memory_kb");
	check_incident(_metadata, 1);
	for (; now_ms() < end; pokes += 500)
		finish(lmt_start("noise", "poke rounds=500 locks=65536 paths=16384 first=%lu", pokes));
	check_incident(_metadata, 2);

	json = report("-Y semaphore --by type --histogram");
	EXPECT_EQ(pokes, number(json, "/total/contended"));
	EXPECT_EQ(pokes, bucket_sum(at(json, "/total")));
	EXPECT_TRUE(adds_up(report("--by type")));
	EXPECT_STREQ(memory, read_file("/sys/module/lockmod/parameters/memory_kb"));
	/* The first incident outweighs the noise, so it is still there by name. */
	EXPECT_GT(sum_callers(report("--by caller"), "/wait_total_ns", "lmt_site_b"), 1900 * MS);
}

TEST_HARNESS_MAIN
