// SPDX-License-Identifier: GPL-2.0
/* The kernel's log has the chain behind a hung task and, with log_ms, behind a long wait. */
#include <fcntl.h>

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

static long wakeups_of_the_log(void)
{
	return atol(shell("awk '/^voluntary/ { print $2 }' /proc/$(pgrep -x lockmod-log)/status"));
}

GUEST_TEST(nothing_is_logged_by_default)
{
	load_logging("");
	lmt("pair mutex hold_us=1500000");
	EXPECT_STREQ("", kernel_log());
	/* Its thread was created, started, and has slept ever since. */
	EXPECT_LE(wakeups_of_the_log(), 2);
}

/* With no warnings left, khungtaskd keeps its own report out of the log, which would fail the run. */
GUEST_TEST(each_hang_is_logged_once_by_default_with_no_file_name)
{
	int fd = open("/run/secret-name", O_RDWR | O_CREAT, 0600);
	char *timeout, *warnings, *log;

	if (!kernel_has("DETECT_HUNG_TASK") || kernel_is_rt())
		SKIP(return, "expected: khungtaskd is missing, or does not see these waits");
	timeout = shell("sysctl kernel.hung_task_timeout_secs | tr -d ' \\n'");
	warnings = shell("sysctl kernel.hung_task_warnings | tr -d ' \\n'");
	load_logging("");
	lmt_hold("first", "rwsem-write fd=%d", fd);
	shell_start("echo >>/run/secret-name");
	shell("sysctl kernel.hung_task_warnings=0 kernel.hung_task_timeout_secs=1");
	AWAIT(reports("held by first"));
	lmt_hold("second", "mutex");
	lmt_start("victim", "pair mutex");
	AWAIT(reports("held by second"));
	shell("sysctl %s", timeout);
	lmt("release");
	sleep_ms(200);
	shell("sysctl %s", warnings);

	log = kernel_log();
	EXPECT_EQ(1, reports("held by first")) TH_LOG("%s", log);
	EXPECT_NE(NULL, strstr(log, "for i_rwsem"));
	EXPECT_EQ(NULL, strstr(log, "secret-name"));
}

/* The second byte of these letters is one that the kernel takes for a control character. */
GUEST_TEST(a_long_cgroup_keeps_its_end_and_stays_text)
{
	char *path = shell("printf /sys/fs/cgroup/; printf 'Ä%%.0s' $(seq 100)");
	pid_t holder;

	load_logging("log_ms=200");
	holder = lmt_hold("Ärger\xc3\\", "mutex");
	shell("mkdir -p %s/pod-Ö1 && echo %d >%s/pod-Ö1/cgroup.procs", path, holder, path);
	lmt_block("victim", "mutex");
	AWAIT(reports("held by"));
	stop(holder);
	shell("rmdir %s/pod-Ö1 %s", path, path);
	EXPECT_EQ(1, reports("held by Ärger\\xc3\\x5c (pid")) TH_LOG("%s", kernel_log());
	EXPECT_EQ(1, reports("of cgroup ...ÄÄ"));
	EXPECT_EQ(1, reports("ÄÄ/pod-Ö1, asleep"));
}

TEST_HARNESS_MAIN
