// SPDX-License-Identifier: GPL-2.0
/* Long waits are kept whole, with no reader running. */
#include <pthread.h>
#include <time.h>

#include "fixture.h"

struct freeze {
	pid_t holder, waiter;
};

static struct freeze freeze(int lock, unsigned int ms)
{
	struct freeze freeze;

	freeze.holder = lmt_hold("culprit", "mutex lock=%d", lock);
	freeze.waiter = lmt_block("victim", "mutex lock=%d", lock);
	sleep_ms(ms);
	stop(freeze.holder);
	finish(freeze.waiter);
	return freeze;
}

static bool has_stall_of(pid_t waiter)
{
	return length(report("stalls -p %d -S lmt_site_b", waiter), "/stalls");
}

GUEST_TEST(a_freeze_that_has_passed)
{
	time_t before = time(NULL);
	struct freeze tasks;
	struct tm start = {};
	json_object *stall;

	load("");
	tasks = freeze(0, 2000);
	stall = at(report("stalls -S lmt_"), "/stalls/0");
	EXPECT_GE(number(stall, "/wait_ns"), 2000 * MS);
	EXPECT_EQ(tasks.waiter, number(stall, "/thread/pid"));
	EXPECT_STREQ("victim", text(stall, "/thread/comm"));
	EXPECT_STREQ("lmt_site_b", text(stall, "/stack/0/function"));
	EXPECT_STREQ("lmt_locks", text(stall, "/lock/name"));
	EXPECT_EQ(tasks.holder, number(stall, "/holder/thread/pid"));
	EXPECT_STREQ("culprit", text(stall, "/holder/thread/comm"));
	EXPECT_STREQ("lmt_site_a", text(stall, "/holder/stack/0/function"));

	ASSERT_NE(NULL, strptime(text(stall, "/start"), "%FT%T", &start));
	EXPECT_GE(timegm(&start), before);
	EXPECT_LE(timegm(&start), time(NULL) - 2);
}

/* The holder's last stack is not the one that it spent the time in. */
GUEST_TEST(the_holders_longest_stack_is_kept)
{
	json_object *stall;
	pid_t holder, waiter;

	load("");
	holder = lmt_hold("culprit", "mutex tail_us=100000");
	waiter = lmt_block("victim", "mutex");
	sleep_ms(1000);
	lmt("release");
	finish(holder);
	finish(waiter);

	stall = at(report("stalls -p %d -S lmt_", waiter), "/stalls/0");
	EXPECT_STREQ("lmt_site_a", text(stall, "/holder/stack/0/function"));
	EXPECT_GT(number(stall, "/holder/stack_ns"), 900 * MS);
	EXPECT_LT(number(stall, "/holder/stack_ns"), number(stall, "/wait_ns") - 50 * MS);
}

/* A first blocker is told from a main holder by having no time. */
GUEST_TEST(a_stall_that_was_not_sampled_has_only_its_first_blocker)
{
	json_object *holder;

	load("sample_hz=0");
	holder = at(report("stalls -p %d -S lmt_", freeze(0, 50).waiter), "/stalls/0/holder");
	EXPECT_STREQ("culprit", text(holder, "/thread/comm"));
	EXPECT_EQ(0, number(holder, "/wait_ns"));
}

/* They are longer than it, and there are more of them than the ring and the set hold. */
GUEST_TEST(repeats_make_room_first)
{
	struct freeze earlier;
	pid_t repeats[90];

	load("");
	earlier = freeze(1, 100);
	for (size_t i = 0; i < ARRAY_LEN(repeats); i++)
		repeats[i] = lmt_start("repeat", "poke locks=99 first=%zu hold_us=500000 rounds=3", i);
	for (size_t i = 0; i < ARRAY_LEN(repeats); i++)
		finish(repeats[i]);
	EXPECT_TRUE(has_stall_of(earlier.waiter));
	EXPECT_GT(number(report("stalls"), "/dropped"), 0);
}

static void *join_crowd(void *unused)
{
	lmt("take mutex site=c");
	return NULL;
}

/* The crowd is of threads, since so many processes stall on other locks as they exit. */
/* With so small a budget, nearly all of these begin as brief waits. */
GUEST_TEST(a_stall_in_a_storm_has_its_whole_stack)
{
	json_object *json, *stall;

	load("detail_hz=1");
	lmt("poke rounds=100");
	lmt("poke rounds=10 hold_us=15000");
	json = report("stalls -Y semaphore -S lmt_poke -E 100");
	EXPECT_GE(length(json, "/stalls"), 10);
	for_each_item(stall, json, "/stalls") {
		EXPECT_STREQ("lmt_poke", text(stall, "/stack/0/function"));
		EXPECT_TRUE(stack_has(stall, "/stack", "vfs_write"));
	}
}

GUEST_TEST(one_crowd_does_not_push_out_an_earlier_stall)
{
	struct freeze earlier;
	pthread_t crowd[300];
	pthread_attr_t small;
	pid_t holder;

	load("");
	earlier = freeze(1, 300);
	holder = lmt_hold("culprit", "mutex");
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 128 * 1024);
	for (size_t i = 0; i < ARRAY_LEN(crowd); i++)
		ASSERT_EQ(0, pthread_create(&crowd[i], &small, join_crowd, NULL));
	AWAIT(number(report("waiters -S lmt_site_c"), "/chains/0/tasks") == ARRAY_LEN(crowd));
	sleep_ms(2000);
	stop(holder);
	for (size_t i = 0; i < ARRAY_LEN(crowd); i++)
		pthread_join(crowd[i], NULL);
	EXPECT_TRUE(has_stall_of(earlier.waiter));
}

/* With windows this short, an hour passes in 36 seconds, and a stall then counts half. */
GUEST_TEST(old_stalls_give_way)
{
	pid_t old[64];
	struct freeze today;

	load("window_ms=10 stall_ms=1");
	for (size_t i = 0; i < ARRAY_LEN(old); i++)
		old[i] = lmt_start("old", "poke locks=64 paths=64 first=%zu hold_us=4000000", i);
	for (size_t i = 0; i < ARRAY_LEN(old); i++)
		finish(old[i]);
	sleep_ms(6000);
	today = freeze(0, 3700);
	/* These fill the ring of the latest, so only the set of the longest can have it. */
	lmt("poke rounds=300 hold_us=2000");
	EXPECT_TRUE(has_stall_of(today.waiter));
	EXPECT_EQ(63, length(report("stalls -E 1000 --threshold 3.9s -Y semaphore"), "/stalls"));
}

static int count_lines(const char *path, const char *text)
{
	return atoi(shell("grep -c '%s' %s || :", text, path));
}

GUEST_TEST(follow_prints_each_once_even_if_it_never_ends)
{
	const char *log = "/run/follow.log";

	load("");
	shell(": >%s", log);
	shell_start("exec lockmod-read stalls --follow --threshold 200ms --format json -S lmt_ >%s",
		    log);
	lmt_hold("culprit", "mutex lock=1");
	lmt_block("forever", "mutex lock=1");
	AWAIT(count_lines(log, "forever"));

	freeze(0, 600);
	lmt("poke hold_us=20000");
	finish(lmt_start("marker", "poke hold_us=250000"));
	AWAIT(count_lines(log, "marker"));
	EXPECT_EQ(1, count_lines(log, "forever"));
	EXPECT_EQ(1, count_lines(log, "victim"));
	EXPECT_EQ(3, count_lines(log, "."));
}

TEST_HARNESS_MAIN
