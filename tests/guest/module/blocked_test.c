// SPDX-License-Identifier: GPL-2.0
/* Tasks that are stuck where the kernel has no tracepoint. */
#include "fixture.h"

static pid_t block_on_socket(void)
{
	pid_t task = lmt_start("sender", "socket");

	await_stack(task, "lock_sock");
	return task;
}

static pid_t hold_socket(void)
{
	pid_t task = lmt_start("owner", "socket hold_us=-1");

	AWAIT(lmt("holders").count == 1);
	return task;
}

static int sum_blocked(json_object *json, pid_t pid)
{
	json_object *group, *waiter;
	int nr = 0;

	for_each_item(group, json, "/blocked") {
		for_each_item(waiter, group, "/waiters")
			nr += (pid_t)number(waiter, "/thread/pid") == pid;
	}
	return nr;
}

GUEST_TEST(an_idle_machine_lists_nothing)
{
	load("");
	/* The guest's own files are read over 9p, which blocks for a moment now and then. */
	EXPECT_EQ(0, length(report("waiters --threshold 500ms"), "/blocked"));
	EXPECT_EQ(0, length(report("waiters --threshold 500ms"), "/chains"));
}

static unsigned long count_long_sleeps(void)
{
	return strtoul(shell("lockmod-read --format prometheus | sed -n 's/^lockmod_long_sleeps_total //p'"),
		       NULL, 10);
}

GUEST_TEST(a_sockets_lock_live_and_from_a_capture)
{
	unsigned long ended;
	json_object *json;
	pid_t owner, tasks[3];

	load("");
	owner = hold_socket();
	for (size_t i = 0; i < ARRAY_LEN(tasks); i++)
		tasks[i] = block_on_socket();
	sleep_ms(300);
	shell("lockmod-read record -q -o /run/socket.data");
	for (int live = 0; live < 2; live++) {
		json = report("waiters -S lmt_ %s", live ? "" : "-i /run/socket.data");
		ASSERT_EQ(1, length(json, "/blocked"));
		EXPECT_EQ(3, number(json, "/blocked/0/tasks"));
		EXPECT_NE(NULL, strstr(text(json, "/blocked/0/waits_for"), "socket"));
		EXPECT_GT(number(json, "/blocked/0/waiters/0/wait_ns"), 300 * MS);
		EXPECT_EQ(NULL, strstr(text(json, "/summary"), "No task"));
	}

	ended = count_long_sleeps();
	lmt("release");
	for (size_t i = 0; i < ARRAY_LEN(tasks); i++)
		finish(tasks[i]);
	EXPECT_GE(count_long_sleeps(), ended + ARRAY_LEN(tasks));
	EXPECT_NE(NULL, strstr(shell("lockmod-read --format html -p %d -S lmt_", tasks[0]),
			       "The longest sleep</a>: sender"));
	json = report("stalls -Y blocked -p %d -S lmt_", tasks[0]);
	EXPECT_GT(number(json, "/stalls/0/wait_ns"), 300 * MS);
	EXPECT_EQ(owner, number(json, "/stalls/0/waker/thread/pid"));
	EXPECT_EQ(0, length(report("stalls -S lmt_socket"), "/stalls"));
	EXPECT_EQ(0, number(report("-S lmt_socket -Y semaphore,rwsem"), "/total/contended"));
}

/* Its age is then a lower bound. */
GUEST_TEST(a_sleep_that_was_not_timed_says_so)
{
	hold_socket();
	block_on_socket();
	load("");
	EXPECT_TRUE(number(report("waiters -S lmt_"), "/blocked/0/waiters/0/before_load"));
	unload("lockmod");
	load("sleep_probe=0 tick_probe=0");
	block_on_socket();
	EXPECT_EQ(2, number(report("waiters -S lmt_"), "/blocked/0/tasks"));
	lmt("release");
}

GUEST_TEST(a_lock_wait_is_not_listed_twice)
{
	pid_t root, older, newer;
	json_object *json;

	root = lmt_hold("root", "mutex blocked=1");
	older = lmt_block("older", "mutex");
	load("");
	newer = lmt_block("newer", "mutex");
	json = report("waiters -S lmt_");
	lmt("release");
	EXPECT_EQ(2, number(json, "/chains/0/tasks"));
	EXPECT_EQ(root, number(json, "/chains/0/locks/0/holder/thread/pid"));
	EXPECT_EQ(0, sum_blocked(json, older) + sum_blocked(json, newer));
}

TEST_HARNESS_MAIN
