// SPDX-License-Identifier: GPL-2.0
/* The module makes no machine worse, however sick it is. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sys/mman.h>
#include <time.h>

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

static _Atomic bool heirs_done;

static void *heir(void *unused)
{
	while (!heirs_done)
		sleep_ms(500);
	return NULL;
}

/* No wait is open as the holder exits, and one of the threads that follow gets its memory. */
static void check_heirs(struct __test_metadata *_metadata, const char *held, const char *wanted)
{
	pthread_t heirs[40];
	json_object *json;
	pid_t waiter;

	heirs_done = false;
	finish(lmt_start("leaker", "take %s lock=5 leak=1", held));
	sleep_ms(300);
	for (size_t i = 0; i < ARRAY_LEN(heirs); i++)
		ASSERT_EQ(0, pthread_create(&heirs[i], NULL, heir, NULL));
	waiter = lmt_block("waiter", "%s lock=5", wanted);

	json = report("waiters -p %d", waiter);
	EXPECT_STREQ("unknown", text(json, "/chains/0/locks/0/holder/reason")) TH_LOG("%s", held);
	json = report("-ot -p %d -d 200ms", waiter);
	EXPECT_EQ(1, length(json, "/rows"));
	EXPECT_STREQ("unknown", text(json, "/rows/0/reason"));
	stop(waiter);
	heirs_done = true;
	for (size_t i = 0; i < ARRAY_LEN(heirs); i++)
		pthread_join(heirs[i], NULL);
	lmt("reset lock=5");
}

GUEST_TEST(a_task_with_a_dead_holders_memory_is_not_named)
{
	if (kernel_is_rt())
		SKIP(return, "expected: PREEMPT_RT itself follows a dead owner");
	/* So that the slab gives the same memory out again. */
	use_cpu(0);
	load("");
	check_heirs(_metadata, "rwsem-write", "rwsem-read");
	/* KASAN would catch the kernel itself spinning on a mutex's dead owner. */
	if (!kernel_has("KASAN"))
		check_heirs(_metadata, "mutex", "mutex");
}

/* To the lock, a task that leaked it looks just like one with a dead holder's memory. */
GUEST_TEST(an_owner_in_user_space_is_not_named)
{
	pid_t owner, waiter;

	if (kernel_has("LOCKDEP") || kernel_is_rt())
		SKIP(return, "expected: this kernel does not let a lock be leaked and reset");
	load("");
	owner = shell_start("echo take mutex lock=6 leak=1 >/dev/lockmod_test; %s",
			    ": >/run/leaked; while :; do :; done");
	AWAIT(!unlink("/run/leaked"));
	waiter = lmt_start("waiter", "take mutex lock=6");
	AWAIT(!strcmp("unknown", text_if_any(report("waiters -p %d", waiter),
					     "/chains/0/locks/0/holder/reason")));
	stop(waiter);
	stop(owner);
	lmt("reset lock=6");
}

static const char *holder_of(pid_t waiter, const char *field)
{
	return text_if_any(at(report("waiters -p %d", waiter), "/chains/0/locks/0/holder"), field);
}

static void *poll_device(void *unused)
{
	struct pollfd device = { .fd = open("/dev/lockmod_test", O_RDWR | O_CLOEXEC), .events = POLLIN };

	pthread_setname_np(pthread_self(), "poller");
	poll(&device, 1, -1);
	close(device.fd);
	return NULL;
}

GUEST_TEST(a_holder_asleep_in_a_poll_method_is_named)
{
	pthread_t poller;
	pid_t waiter;

	load("");
	ASSERT_EQ(0, pthread_create(&poller, NULL, poll_device, NULL));
	AWAIT(lmt("holders").count == 1);
	waiter = lmt_block("waiter", "mutex");
	EXPECT_STREQ("poller", holder_of(waiter, "/thread/comm"));
	lmt("release");
	pthread_join(poller, NULL);
	finish(waiter);
}

/* With a timeout, bash waits in pselect(), and otherwise in read(). */
GUEST_TEST(an_idle_owner_is_unknown_until_the_lock_changes_hands)
{
	static const char *const idlers[][2] = { { "read -t 999", "select" }, { "read", "pipe_read" } };

	if (kernel_has("LOCKDEP") || kernel_is_rt())
		SKIP(return, "expected: this kernel does not let a lock be leaked and reset");
	load("");
	shell("rm -f /run/idle; mkfifo /run/idle");
	for (size_t i = 0; i < ARRAY_LEN(idlers); i++) {
		pid_t owner, waiter, next;

		owner = shell_start("echo take mutex lock=6 leak=1 >/dev/lockmod_test; %s <>/run/idle",
				    idlers[i][0]);
		await_stack(owner, idlers[i][1]);
		waiter = lmt_block("waiter", "mutex lock=6");
		EXPECT_STREQ("unknown", holder_of(waiter, "/reason")) TH_LOG("%s", idlers[i][0]);

		lmt("forget lock=6");
		next = lmt_hold("next", "mutex lock=6");
		AWAIT(!strcmp("next", holder_of(waiter, "/thread/comm")));
		stop(next);
		finish(waiter);
		stop(owner);
	}
}

/* With lock debugging, a free mutex is taken by the slow path too, which has the tracepoints. */
GUEST_TEST(only_contended_mutexes_are_waits)
{
	uint64_t unmatched;
	json_object *json;

	load("");
	/* The load attaches the end first, and takes mutexes before it has attached the begin. */
	unmatched = number(report("--by type"), "/counters/unmatched");
	EXPECT_EQ(1000, lmt("take mutex rounds=1000").count);
	lmt("pair mutex rounds=10");
	json = report("--by caller -Y mutex,rt-mutex");
	EXPECT_EQ(0, sum_callers(json, "/contended", "lmt_site_a"));
	EXPECT_EQ(10, sum_callers(json, "/contended", "lmt_pair_wait"));
	EXPECT_LT(number(json, "/counters/seen"), 1000);
	EXPECT_EQ(unmatched, number(json, "/counters/unmatched"));
}

/* tests/run also runs this with highres=off. */
GUEST_TEST(shares_need_high_resolution_timers)
{
	struct timespec resolution;
	bool high;

	ASSERT_EQ(0, clock_getres(CLOCK_MONOTONIC, &resolution));
	high = resolution.tv_nsec == 1;
	load("");
	lmt("pair mutex rounds=3 hold_us=50000");
	EXPECT_EQ(3, number(report("-S lmt_pair_wait -Y mutex,rt-mutex"), "/total/contended"));
	EXPECT_EQ(high, length(report("-o -S lmt_pair_wait"), "/rows") > 0);
	EXPECT_EQ(high, !strstr(shell("lockmod-read -o 2>&1"), "high-resolution timers"));
}

TEST_HARNESS_MAIN
