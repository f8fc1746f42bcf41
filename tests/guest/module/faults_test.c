// SPDX-License-Identifier: GPL-2.0
/* A failure at each allocation of a load and of a dump gives an error, and nothing worse. */
#include <errno.h>
#include <fcntl.h>
#include <sys/syscall.h>

#include "fixture.h"
#include "request.h"

#define SMALL "cpu_table_kb=2 fold_table_kb=32 history_kb=256 max_waits=64"

static int fail_nth = -1;

static bool can_inject(void)
{
	fail_nth = open("/proc/thread-self/fail-nth", O_RDWR | O_CLOEXEC);
	if (fail_nth < 0)
		return false;
	shell("cd /sys/kernel/debug && for kind in failslab fail_page_alloc; do %s; done && %s",
	      "echo N >$kind/ignore-gfp-wait && echo 0 >$kind/verbose",
	      "echo 0 >fail_page_alloc/min-order && echo N >fail_page_alloc/ignore-gfp-highmem");
	return true;
}

static void arm(int fd, int nth)
{
	char text[16];

	pwrite(fd, text, sprintf(text, "%d", nth), 0);
}

/* Returns whether the failure was injected. */
static bool disarm(void)
{
	char left[16] = {};

	pread(fail_nth, left, sizeof(left) - 1, 0);
	arm(fail_nth, 0);
	return !atoi(left);
}

GUEST_TEST(each_allocation_of_a_load)
{
	int nth, error, refused = 0, fd, next_load;
	bool injected = true;

	if (!can_inject())
		SKIP(return, "expected: this kernel cannot inject faults");
	/* Not each of a vmalloc()'s pages: its own slab allocations lead down the same path. */
	shell("echo 10 >/sys/kernel/debug/fail_page_alloc/min-order");
	fd = open(shell("cp $LOCKMOD_KO/lockmod.ko /run && printf /run/lockmod.ko"), O_RDONLY);
	ASSERT_EQ(0, try_load("lockmod_faults", ""));
	next_load = open("/sys/module/lockmod_faults/parameters/nth", O_WRONLY);
	for (nth = 1; injected; nth++) {
		lseek(fd, 0, SEEK_SET);
		arm(next_load, nth);
		error = syscall(SYS_finit_module, fd, SMALL, 0) ? errno : 0;
		injected = disarm();
		refused += !!error;
		EXPECT_EQ(!error, !access("/sys/module/lockmod/initstate", F_OK));
		ASSERT_TRUE(injected || !error);
		unload("lockmod");
	}
	unload("lockmod_faults");
	TH_LOG("%d of %d loads were refused", refused, nth - 1);
	EXPECT_GT(refused, 10);
	load("");
	lmt("poke");
	EXPECT_EQ(1, number(report("-Y semaphore"), "/total/contended"));
}

GUEST_TEST(each_allocation_of_a_dump)
{
	struct request request;
	bool injected = true;
	int nth, refused = 0;

	if (!can_inject())
		SKIP(return, "expected: this kernel cannot inject faults");
	load("");
	lmt("poke rounds=200 locks=200");
	request = read_request(LOCKMOD_READ_DRAIN | LOCKMOD_READ_WINDOWS | LOCKMOD_READ_WAITS |
			       LOCKMOD_READ_STALLS | LOCKMOD_READ_CALLERS);
	for (nth = 1; injected; nth++) {
		int error;

		arm(fail_nth, nth);
		error = receive(send_request(&request)).error;
		injected = disarm();
		refused += !!error;
		ASSERT_TRUE(injected || !error);
	}
	EXPECT_GT(refused, 2);
	EXPECT_EQ(0, atoi(read_file("/sys/module/lockmod/refcnt")));
	EXPECT_EQ(200, number(report("-Y semaphore"), "/total/contended"));
}

TEST_HARNESS_MAIN
