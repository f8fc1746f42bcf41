// SPDX-License-Identifier: GPL-2.0
/* With log_ms, the kernel's log has the chain behind a long wait. */
#include "fixture.h"

static char *kernel_log(void)
{
	return shell("dmesg -t | sed -n '/^log_test/h; //!H; ${x;p}' | grep '^lockmod: ' || :");
}

static int reports(const char *why)
{
	int nr = 0;

	for (const char *at = kernel_log(); (at = strstr(at, why)); at++)
		nr++;
	return nr;
}

static void load_logging(const char *parameters)
{
	shell("echo log_test >/dev/kmsg");
	load(parameters);
}

GUEST_TEST(a_chain_is_logged_once_with_names_and_no_address)
{
	pid_t root, middle;
	char *log;

	load_logging("log_ms=1000");
	root = lmt_hold("root\n\033", "mutex lock=1");
	middle = lmt_start("middle", "take mutex lock=2 then=1");
	await_stack(middle, "lmt_site_inner");
	for (int i = 0; i < 3; i++)
		lmt_block("victim", "mutex lock=2");
	AWAIT(reports("held by root"));
	sleep_ms(2000);
	stop(root);
	finish(middle);
	sleep_ms(700);

	log = kernel_log();
	EXPECT_EQ(1, reports("held by root\\x0a\\x1b (pid")) TH_LOG("%s", log);
	EXPECT_NE(NULL, strstr(log, "for lmt_locks"));
	EXPECT_NE(NULL, strstr(log, "asleep in lmt_site_a"));
	EXPECT_EQ(NULL, strstr(log, "ffff"));
}

GUEST_TEST(a_reader_and_a_hang_older_than_the_module)
{
	lmt_hold("reader", "rwsem-read");
	lmt_block("victim", "rwsem-write");
	load_logging("log_ms=200");
	if (kernel_is_rt())
		AWAIT(reports("victim"));
	else
		AWAIT(reports("held by reader (pid"));
}

GUEST_TEST(a_reader_behind_a_waiting_writer_is_no_deadlock)
{
	load_logging("log_ms=200");
	lmt_hold("reader", "rwsem-read");
	lmt_block("writer", "rwsem-write");
	lmt_block("victim", "rwsem-read");
	AWAIT(reports("held by"));
	sleep_ms(500);
	EXPECT_EQ(0, reports("deadlock")) TH_LOG("%s", kernel_log());
}

GUEST_TEST(a_wait_that_ends_between_two_looks)
{
	load_logging("log_ms=600");
	lmt("pair mutex hold_us=601000");
	AWAIT(reports("held by lmt_holder"));
}

GUEST_TEST(nothing_is_logged_by_default)
{
	load_logging("");
	lmt("pair mutex hold_us=300000");
	EXPECT_STREQ("", kernel_log());
}

TEST_HARNESS_MAIN
