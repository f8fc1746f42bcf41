// SPDX-License-Identifier: GPL-2.0
/* The holders of spinning locks are found after the wait, however busy the other CPUs have been. */
#include "fixture.h"

struct queue {
	pid_t holder, waiter;
};

static void await_waiter(const char *site)
{
	AWAIT(length(report("waiters -S lmt_site_%s", site), "/chains"));
}

/*
 * Leaves CPU 2 holding the lock, which it got while CPU 1 was queued, and CPU 3 free.
 * A waiter shows in a report just before it queues, long before that report has been read.
 */
static struct queue start_queue(void)
{
	struct queue queue;
	pid_t first;

	use_cpu(0);
	first = lmt_start_on(3, "first", "take raw-spinlock site=c hold_us=-1");
	AWAIT(lmt("holders").count == 1);
	queue.holder = lmt_start_on(2, "culprit", "take raw-spinlock site=a slow=1 hold_us=-1");
	await_waiter("a");
	queue.waiter = lmt_start_on(1, "victim", "take raw-spinlock site=b slow=1");
	await_waiter("b");
	stop(first);
	AWAIT(lmt("holders").count == 1);
	return queue;
}

/* The culprit may have exited by the time that it is looked for, and its window has closed. */
static void expect_culprit(struct __test_metadata *_metadata, struct queue queue, uint64_t since)
{
	json_object *json, *stall;
	uint64_t held;

	report("--by type");
	held = (now_ms() - since) * MS;
	lmt("release");
	finish(queue.holder);
	finish(queue.waiter);

	stall = at(report("stalls -p %d -S lmt_site_b -L lmt_locks", queue.waiter), "/stalls/0");
	EXPECT_EQ(queue.holder, number(stall, "/holder/thread/pid"));
	EXPECT_STREQ("culprit", text(stall, "/holder/thread/comm"));
	EXPECT_STREQ("queue", text(stall, "/holder/evidence"));
	EXPECT_GE(number(stall, "/holder/wait_ns"), held - MS);
	EXPECT_LT(number(stall, "/holder/wait_ns"), number(stall, "/wait_ns"));

	json = report("-ot -p %d -S lmt_site_b -L lmt_locks", queue.waiter);
	EXPECT_WITHIN(number(json, "/total/wait_total_ns"), number(stall, "/wait_ns"), 5);
	/* The four samples are evenly spaced, so at most one falls on the wrong side. */
	EXPECT_GE(sum_rows(json, "/wait_total_ns", "/thread/comm", "culprit") +
		  number(json, "/total/wait_total_ns") / 4, held * 95 / 100);
}

/* Returns once the hold has lasted for longer than the wait before it, which began at @start. */
static void outlast(uint64_t start, uint64_t since)
{
	AWAIT(now_ms() - since > since - start);
}

/* With no tick, and no spinning afterwards, it is left to the reader to finish the stall. */
GUEST_TEST(a_stall_is_never_read_without_its_holder)
{
	uint64_t start = now_ms(), since;
	struct queue queue;

	load("tick_probe=0 window_ms=60000");
	queue = start_queue();
	since = now_ms();
	outlast(start, since);
	expect_culprit(_metadata, queue, since);
}

/* The free CPU goes round its ring of notes many times. */
GUEST_TEST(other_locks_do_not_hide_a_long_hold)
{
	uint64_t start = now_ms(), since;
	struct queue queue;
	char command[64];

	load("");
	queue = start_queue();
	since = now_ms();
	for (int lock = 1; lock < 8; lock++) {
		snprintf(command, sizeof(command), "take raw-spinlock slow=1 rounds=200 lock=%d", lock);
		finish(lmt_start_on(3, "bystander", command));
	}
	EXPECT_EQ(queue.holder,
		  number(report("waiters -S lmt_site_b"), "/chains/0/locks/0/holder/thread/pid"));
	outlast(start, since);
	expect_culprit(_metadata, queue, since);
}

/* One bystander is busy under the lock next to this one. Another has its address, and no lock. */
GUEST_TEST(a_holder_that_did_not_queue_is_likely)
{
	json_object *stall, *json;
	pid_t holder, waiter;

	if (!kernel_has("PREEMPT_COUNT"))
		SKIP(return, "expected: this kernel cannot tell that a task is atomic");
	load("");
	use_cpu(0);
	lmt_start_on(3, "bystander", "take spinlock site=c hold_us=-1");
	lmt_start("bystander", "take raw-spinlock site=c pretend=1 yield=1 hold_us=-1");
	holder = lmt_start_on(2, "culprit", "take raw-spinlock site=a hold_us=-1");
	AWAIT(lmt("holders").count == 3);
	waiter = lmt_start_on(1, "victim", "take raw-spinlock site=b slow=1");
	await_waiter("b");
	sleep_ms(500);
	lmt("release");
	finish(holder);
	finish(waiter);

	stall = at(report("stalls -p %d -S lmt_site_b -L lmt_locks", waiter), "/stalls/0");
	EXPECT_EQ(holder, number(stall, "/holder/thread/pid"));
	EXPECT_STREQ("likely", text(stall, "/holder/evidence"));
	EXPECT_TRUE(stack_has(stall, "/holder/stack", "lmt_site_a"));
	json = report("-o --by comm -p %d -L lmt_locks", waiter);
	/* The first and the last of the four samples may lie outside the ticks that saw it. */
	EXPECT_GE(sum_rows(json, "/wait_total_ns", "/comm", "culprit"),
		  number(stall, "/wait_ns") * 2 / 5);
	EXPECT_EQ(0, sum_rows(json, "/wait_total_ns", "/comm", "bystander"));
	EXPECT_NE(NULL, strstr(shell("lockmod-read -o -p %d", waiter), "\nProbable: "));
}

/* The samples that are likely behind @comm, in @function. */
static uint64_t likely_samples(const char *comm, const char *function)
{
	json_object *json = report("-o --by evidence,comm,caller -S lmt_site_b -L lmt_locks"), *row;
	uint64_t samples = 0;

	for_each_item(row, json, "/rows")
		if (!strcmp(text(row, "/evidence"), "likely") && !strcmp(text(row, "/comm"), comm) &&
		    !strcmp(text_if_any(row, "/caller/function"), function))
			samples += number(row, "/samples");
	return samples;
}

GUEST_TEST(an_rwsems_writer_is_blamed_for_untraced_spinning)
{
	pid_t holder;

	if (kernel_is_rt())
		SKIP(return, "expected: here an rwsem's writers spin in a traced wait");
	load("");
	use_cpu(0);
	holder = lmt_start_on(3, "culprit", "take rwsem-write site=a busy=1 hold_us=20000 rounds=-1");
	/* One spins on the owner, and the other in the queue behind it. */
	for (int cpu = 1; cpu <= 2; cpu++)
		lmt_start_on(cpu, "victim", "take rwsem-write site=b gap_us=1000 rounds=-1");
	AWAIT(likely_samples("culprit", "lmt_site_a") >= 10);
	stop(holder);
	EXPECT_EQ(0, likely_samples("culprit", "lmt_site_b"));
	EXPECT_EQ(0, likely_samples("victim", "lmt_site_a"));
}

TEST_HARNESS_MAIN
