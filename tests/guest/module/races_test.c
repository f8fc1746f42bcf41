// SPDX-License-Identifier: GPL-2.0
/* Blame by release, with one side of a race held up by lockmod_delay. */
#include <err.h>
#include <signal.h>

#include "fixture.h"

#define DELAYS_LEFT "/sys/module/lockmod_delay/parameters/left"

/* The next @times that @pid calls @symbol. The CPU is then busy, so others need another. */
static void delay(const char *symbol, pid_t pid, int times)
{
	char parameters[96];
	FILE *left;

	snprintf(parameters, sizeof(parameters), "symbol=%s pid=%d", symbol, pid);
	if (try_load("lockmod_delay", parameters))
		errx(1, "cannot probe %s", symbol);
	/* Not at the load, or from a child: both wait for every CPU. */
	left = fopen(DELAYS_LEFT, "we");
	if (!left || fprintf(left, "%d", times) < 0 || fclose(left))
		err(1, DELAYS_LEFT);
}

static uint64_t time_behind(pid_t waiter, const char *comm)
{
	return sum_rows(report("-ot -p %d -S lmt_site_b", waiter), "/wait_total_ns", "/thread/comm",
			comm);
}

/* The sampler visits the waits, from the waiters' CPU, while the release is half written. */
GUEST_TEST(a_release_that_is_slow_to_be_recorded_keeps_its_blame)
{
	pid_t holder, waiters[10];

	if (!kernel_has("KPROBES"))
		SKIP(return, "expected: this kernel has no kprobes");
	load("");
	use_cpu(1);
	holder = lmt_hold("holder", "semaphore");
	delay("lockmod:lm_process_describe", holder, 100);
	use_cpu(0);
	for (unsigned int i = 0; i < ARRAY_LEN(waiters); i++)
		waiters[i] = lmt_block("waiter", "semaphore");
	sleep_ms(500);
	stop(holder);
	for (unsigned int i = 0; i < ARRAY_LEN(waiters); i++)
		finish(waiters[i]);
	EXPECT_LT(atoi(read_file(DELAYS_LEFT)), 100);
	unload("lockmod_delay");

	for (unsigned int i = 0; i < ARRAY_LEN(waiters); i++)
		EXPECT_GT(time_behind(waiters[i], "holder"), 400 * MS);
}

/* The sampler runs on the first waiter's CPU, which is idle. The visit is of any one wait. */
GUEST_TEST(a_waiter_that_gives_up_during_a_visit_spoils_no_blame)
{
	pid_t holder, waiter, quitters[15];

	if (!kernel_has("KPROBES"))
		SKIP(return, "expected: this kernel has no kprobes");
	load("");
	use_cpu(0);
	holder = lmt_hold("holder", "semaphore");
	waiter = lmt_block("waiter", "semaphore");
	use_cpu(1);
	for (unsigned int i = 0; i < ARRAY_LEN(quitters); i++)
		quitters[i] = lmt_block("quitter", "semaphore");
	sleep_ms(500);
	delay("lockmod:lm_watch_look", 0, 1);
	AWAIT(!atoi(read_file(DELAYS_LEFT)));
	for (unsigned int i = 0; i < ARRAY_LEN(quitters); i++)
		kill(quitters[i], SIGKILL);
	for (unsigned int i = 0; i < ARRAY_LEN(quitters); i++)
		stop(quitters[i]);
	unload("lockmod_delay");
	stop(holder);
	finish(waiter);

	EXPECT_GT(time_behind(waiter, "holder"),
		  number(report("-p %d -S lmt_site_b", waiter), "/total/wait_total_ns") * 3 / 4);
}

/* The runner has had lock 0 without that wake-up, and waits for lock 1 when it comes. */
static pid_t wake_late(const char *runner_command)
{
	pid_t holder, waiter, stranger, runner;

	use_cpu(1);
	stranger = lmt_hold("stranger", "rwsem-read lock=0");
	use_cpu(0);
	holder = lmt_hold("holder", "rwsem-read lock=1");
	runner = lmt_block("runner", "%s", runner_command);
	waiter = lmt_block("waiter", "rwsem-write lock=1");
	sleep_ms(500);
	delay("wake_up_q", stranger, 1);
	kill(stranger, SIGKILL);
	AWAIT(!atoi(read_file(DELAYS_LEFT)));
	lmt("wake pid=%d", runner);
	stop(stranger);
	unload("lockmod_delay");
	stop(holder);
	finish(waiter);
	finish(runner);
	return waiter;
}

GUEST_TEST(a_late_wake_up_is_no_release_of_the_next_lock)
{
	static const char *const runners[] = {
		"rwsem-write lock=0 then=1", "rwsem-write lock=0 then=1 then_read=1",
	};

	if (!kernel_has("KPROBES") || kernel_is_rt())
		SKIP(return, "expected: this needs kprobes, and an rwsem that is no rt_mutex");
	load("");
	for (unsigned int i = 0; i < ARRAY_LEN(runners); i++) {
		pid_t waiter = wake_late(runners[i]);

		EXPECT_EQ(0, time_behind(waiter, "stranger"));
		EXPECT_GT(time_behind(waiter, "holder"), 400 * MS);
	}
	/* Its name is still in lock 1, as if it had just been let in. */
	EXPECT_EQ(0, time_behind(wake_late("rwsem-write lock=0 then=1 then_read=1 before=1"),
				 "stranger"));
}

/* As in wake_late(), but the runner is the only one that waits for lock 1. */
GUEST_TEST(a_late_wake_up_of_the_first_waiter_is_no_release)
{
	static const char *const kinds[][2] = {
		{ "semaphore", "semaphore" }, { "rwsem-read", "rwsem-write" },
		{ "percpu-write", "percpu-read" },
	};

	if (!kernel_has("KPROBES") || kernel_is_rt())
		SKIP(return, "expected: this needs kprobes, and an rwsem that is no rt_mutex");
	load("");
	for (unsigned int i = 0; i < ARRAY_LEN(kinds); i++) {
		pid_t holder, stranger, runner;
		json_object *json;

		use_cpu(1);
		stranger = lmt_hold("stranger", "%s lock=0", kinds[i][0]);
		use_cpu(0);
		holder = lmt_hold("holder", "%s lock=1", kinds[i][0]);
		runner = lmt_block("runner", "%s lock=0 then=1", kinds[i][1]);
		delay("try_to_wake_up", stranger, 1);
		kill(stranger, SIGKILL);
		AWAIT(!atoi(read_file(DELAYS_LEFT)));
		lmt("wake pid=%d", runner);
		stop(stranger);
		unload("lockmod_delay");
		sleep_ms(50);
		stop(holder);
		finish(runner);

		json = report("-ot -p %d -S lmt_site_inner", runner);
		EXPECT_EQ(0, sum_rows(json, "/wait_total_ns", "/thread/comm", "stranger"))
			TH_LOG("%s", kinds[i][0]);
		EXPECT_GT(sum_rows(json, "/wait_total_ns", "/thread/comm", "holder"), 0)
			TH_LOG("%s", kinds[i][0]);
	}
}

/* A reader that is shut out wakes the writer at each of its two tries. */
GUEST_TEST(a_percpu_reader_that_is_shut_out_releases_nothing)
{
	pid_t first, reader, writer, late;

	if (!kernel_has("KPROBES"))
		SKIP(return, "expected: this kernel has no kprobes");
	load("");
	use_cpu(1);
	late = shell_start("kill -STOP $$; echo take percpu-read site=c >/dev/lockmod_test");
	AWAIT(task_state(late) == 'T');
	use_cpu(0);
	/* A writer's wait for readers is traced if it has waited for another writer first. */
	first = lmt_hold("first", "percpu-write");
	reader = lmt_block("reader", "percpu-read hold_us=-1");
	writer = lmt_block("writer", "percpu-write");
	stop(first);
	AWAIT(lmt("holders").count == 1);
	sleep_ms(500);
	delay("percpu_rwsem_wait", late, 1);
	kill(late, SIGCONT);
	await_stack(late, "percpu_rwsem_wait");
	AWAIT(task_state(late) == 'D');
	unload("lockmod_delay");
	stop(reader);
	finish(writer);
	finish(late);

	EXPECT_EQ(0, time_behind(writer, "bash"));
	EXPECT_GT(time_behind(writer, "reader"), 400 * MS);
}

TEST_HARNESS_MAIN
