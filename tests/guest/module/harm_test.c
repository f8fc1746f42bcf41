// SPDX-License-Identifier: GPL-2.0
/* The module makes no machine worse, however sick it is. */
#include <errno.h>
#include <sys/mman.h>

#include "fixture.h"
#include "request.h"

#define CGROUPS "/sys/fs/cgroup"

GUEST_TEST(guessed_pointers_are_checked)
{
	EXPECT_EQ(0, try_load("lockmod_parts", ""))
		TH_LOG("%s", shell("dmesg -t | grep ^lockmod_parts:"));
	unload("lockmod_parts");
}

static long meminfo_kb(const char *name)
{
	return atol(strstr(read_file("/proc/meminfo"), name) + strlen(name));
}

static long oom_kills(void)
{
	return atol(strstr(read_file("/proc/vmstat"), "oom_kill ") + strlen("oom_kill "));
}

GUEST_TEST(loading_without_memory_kills_nobody)
{
	long kills = oom_kills(), usual, spare;

	ASSERT_EQ(0, try_load("lockmod", ""));
	usual = atol(read_file(PARAMETERS "memory_kb"));
	unload("lockmod");
	/* Mapping takes memory too, so the end is approached by halves. */
	while ((spare = meminfo_kb("MemAvailable:") - usual) > usual / 2)
		ASSERT_NE(MAP_FAILED, mmap(NULL, spare * 512, PROT_READ | PROT_WRITE,
					   MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0));

	EXPECT_EQ(ENOMEM, try_load("lockmod", "history_kb=1048576"));
	shell("dmesg | grep -q 'lockmod: not enough memory'");
	ASSERT_EQ(0, try_load("lockmod", ""));
	EXPECT_LT(atol(read_file(PARAMETERS "memory_kb")), usual);
	shell("dmesg | grep -q 'lockmod: .* the tables are smaller'");
	lmt("poke");
	EXPECT_EQ(1, number(report("-Y semaphore"), "/total/contended"));
	EXPECT_EQ(kills, oom_kills());
}

/* Holding the module's mutex stands for a drain that has been preempted. */
GUEST_TEST(waiters_do_not_queue_behind_the_drain)
{
	pid_t victim, reader, drain;

	load("");
	lmt_hold("culprit", "mutex");
	victim = lmt_block("victim", "mutex");
	drain = lmt_hold("drain", "rt-mutex address=%lx", kernel_symbol("lm_mutex"));
	EXPECT_STREQ("culprit", text(report("waiters -p %d", victim),
				     "/chains/0/locks/0/holder/thread/comm"));

	/* A reader that does need the history lends the drain its priority. */
	reader = shell_start("exec chrt -f 50 lockmod-read >/dev/null");
	AWAIT(atoi(shell("cut -d' ' -f18 /proc/%d/stat", drain)) == -51);
	stop(drain);
	finish(reader);
}

/* Returns -1 if it is not queued. */
static int cpu_of_the_timer(void)
{
	return atoi(shell("awk '/^cpu:/ { cpu = $2 } /on_tick/ { at = cpu + 1 } %s' %s",
			  "END { print at - 1 }", "/proc/timer_list"));
}

/* The partition is made around the timer's CPU, and then a holder starts in it. */
GUEST_TEST(an_isolated_partition_is_left_alone)
{
	pid_t holder, victim;
	json_object *json;
	int cpu, now;

	if (access(CGROUPS "/cpuset.cpus.isolated", F_OK))
		SKIP(return, "expected: this kernel does not list isolated partitions");
	load("");
	lmt_hold("sleeper", "mutex");
	lmt_block("waiter", "mutex");
	AWAIT((cpu = cpu_of_the_timer()) >= 0);
	shell("cd " CGROUPS " && echo +cpuset >cgroup.subtree_control && mkdir quiet");
	shell("cd " CGROUPS "/quiet && echo %d >cpuset.cpus && echo isolated >cpuset.cpus.partition",
	      cpu);
	sleep_ms(200);
	AWAIT((now = cpu_of_the_timer()) >= 0);
	EXPECT_NE(cpu, now);

	holder = shell_start("echo $$ >" CGROUPS "/quiet/cgroup.procs && echo %s >/dev/lockmod_test",
			     "take rwsem-write busy=1 hold_us=-1");
	AWAIT(lmt("holders").count == 2);
	victim = lmt_block("victim", "rwsem-read");
	/* Only an IPI could get the stack of a holder that hardly ever leaves its CPU. */
	json = report("-o --by comm,leaf -p %d -d 500ms", victim);
	EXPECT_STREQ("bash", text(json, "/rows/0/comm"));
	EXPECT_STREQ("", text_if_any(json, "/rows/0/leaf/function"));
	stop(holder);
	shell("rmdir " CGROUPS "/quiet");
}

TEST_HARNESS_MAIN
