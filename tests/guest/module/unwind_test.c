// SPDX-License-Identifier: GPL-2.0
/* The cached unwinder gives what the kernel's gives, and stacks outlive their modules. */
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>

#include "fixture.h"

#define TRACING "/sys/kernel/tracing"

static uint64_t counter(json_object *json, const char *name)
{
	return number(at(json, "/counters"), name);
}

static json_object *counters(void)
{
	return report("--by type");
}

/* Contention of every sort: system calls, faults, deep stacks, interrupts on top. */
static void make_mixed_events(unsigned int pokes)
{
	pid_t storm = shell_start("exec storm 0");
	pid_t irqs = lmt_start("irqs", "irqs rounds=-1 hold_us=100 gap_us=20000");

	lmt("poke rounds=%u paths=64", pokes);
	stop(irqs);
	stop(storm);
}

GUEST_TEST(every_cached_stack_is_the_kernels)
{
	unsigned int pokes = atoi(getenv("LOCKMOD_UNWIND_EVENTS") ?: "20000") / 4;
	json_object *json;

	load("unwind_check=1 detail_hz=0");
	make_mixed_events(pokes);

	unload("lockmod_test");
	ASSERT_EQ(0, try_load("lockmod_test", ""));
	make_mixed_events(pokes);

	shell("echo 1 >" TRACING "/events/lock/contention_begin/enable");
	make_mixed_events(pokes);
	shell("echo 0 >" TRACING "/events/lock/contention_begin/enable");

	/* It replaces these functions' return addresses on the stack. */
	shell("cd " TRACING " && echo 'lmt_path_one *pipe_write vfs_write' >set_ftrace_filter && %s",
	      "echo function_graph >current_tracer");
	make_mixed_events(pokes / 4);
	shell("cd " TRACING " && echo nop >current_tracer && : >set_ftrace_filter");
	make_mixed_events(pokes);

	json = counters();
	TH_LOG("%lu cached unwinds checked", counter(json, "/checked_unwinds"));
	EXPECT_EQ(0, counter(json, "/wrong_unwinds"));
	EXPECT_GT(counter(json, "/checked_unwinds"), pokes * 39 / 10);
	EXPECT_EQ(0, counter(json, "/no_stack"));
	EXPECT_NE(NULL, strstr(shell("lockmod-read -v -S lmt_poke"), "lmt_path_one"));
	EXPECT_EQ(NULL, strstr(shell("lockmod-read -v"), "return_to_handler"));
}

/* The kernel faults on a fresh page, and so takes the mmap_lock below an exception's frame. */
static void *fault_in_read(void *unused)
{
	int zero = open("/dev/zero", O_RDONLY);

	for (;;) {
		void *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		if (read(zero, page, 1) != 1)
			abort();
		munmap(page, 1);
	}
	return NULL;
}

GUEST_TEST(a_stack_through_an_exception_is_the_kernels)
{
	json_object *json;
	pthread_t thread;
	pid_t faults;

	load("unwind_check=1");
	faults = fork();
	ASSERT_GE(faults, 0);
	if (!faults) {
		for (int i = 0; i < 3; i++)
			pthread_create(&thread, NULL, fault_in_read, NULL);
		fault_in_read(NULL);
	}
	AWAIT(number(report("--by type -S vfs_read"), "/total/contended") >= 100);
	stop(faults);
	json = counters();
	EXPECT_EQ(0, counter(json, "/wrong_unwinds"));
	EXPECT_GT(counter(json, "/checked_unwinds"), 0);
}

/* As a return address, the trampoline would be named after whatever lies before it. */
GUEST_TEST(a_trampoline_is_never_a_sleeping_holders_frame)
{
	json_object *holder, *frame;
	char *truth;
	pid_t culprit;

	load("");
	shell("cd " TRACING " && echo lmt_site_a >set_ftrace_filter && %s",
	      "echo function_graph >current_tracer");
	culprit = lmt_hold("culprit", "mutex");
	lmt_block("victim", "mutex");
	holder = at(report("waiters -S lmt_site_b"), "/chains/0/locks/0/holder");
	truth = shell("cat /proc/%d/stack", culprit);
	shell("cd " TRACING " && echo nop >current_tracer && : >set_ftrace_filter");

	EXPECT_TRUE(stack_has(holder, "/stack", "lmt_site_a"));
	for_each_item(frame, holder, "/stack") {
		EXPECT_NE(NULL, strstr(truth, text(frame, "/function")))
			TH_LOG("%s is not in %s", text(frame, "/function"), truth);
	}
}

GUEST_TEST(real_storms_hit_the_cache)
{
	uint64_t all, slow;
	json_object *json;

	if (kernel_has("UNWINDER_ORC") && kernel_has("KASAN_STACK"))
		SKIP(return, "expected: KASAN realigns the mutex's frame, which is not cached");
	load("");
	shell_start("exec storm 0");
	AWAIT(counter(json = counters(), "/unwinds") > 10000);
	all = counter(json, "/unwinds");
	slow = counter(json, "/slow_unwinds");
	TH_LOG("%lu of %lu unwinds called the kernel's unwinder", slow, all);
	EXPECT_LE(slow * 20, all);
}

GUEST_TEST(the_cache_can_be_turned_off)
{
	json_object *json;

	load("unwind_cache=0");
	lmt("poke rounds=100");
	json = report("--by caller");
	EXPECT_EQ(100, sum_callers(json, "/contended", "lmt_poke"));
	EXPECT_GE(counter(json, "/slow_unwinds") + 4, counter(json, "/unwinds"));
	EXPECT_GE(counter(json, "/slow_unwinds"), 100);
}

/* What is loaded next takes the same addresses, and must not lend its names. */
GUEST_TEST(history_keeps_the_names_of_an_unloaded_module)
{
	json_object *json, *row;

	load("");
	lmt("pair mutex rounds=3 hold_us=30000");
	unload("lockmod_test");

	for (int again = 0; again < 2; again++) {
		json = report("--by caller,lock -S lmt_pair_wait -Y mutex,rt-mutex");
		row = at(json, "/rows/0");
		EXPECT_EQ(3, number(json, "/total/contended"));
		EXPECT_STREQ("lmt_pair_wait", text(row, "/caller/function"));
		EXPECT_STREQ("lockmod_test", text(row, "/caller/module"));
		EXPECT_TRUE(number(row, "/caller/unloaded"));
		EXPECT_STREQ("", text(row, "/caller/address"));
		EXPECT_STREQ("lmt_locks", text(row, "/lock/name"));

		row = at(report("stalls -S lmt_pair_wait"), "/stalls/0");
		EXPECT_TRUE(number(row, "/stack/0/unloaded"));
		EXPECT_STREQ("lmt_pair_hold", text(row, "/holder/stack/0/function"));
		ASSERT_EQ(again ? EEXIST : 0, try_load("lockmod_test", ""));
	}
}

TEST_HARNESS_MAIN
