// SPDX-License-Identifier: GPL-2.0
/*
 * Each holder's sampled share of the waiter-time is close to its true one.
 *
 * It needs a guest booted with --icount. On the host's clock, a virtual CPU that is waiting
 * for a core takes its ticks late, and just when a holder lets go.
 */
#include <time.h>

#include "fixture.h"

static int percent(uint64_t part, uint64_t whole)
{
	return (part * 100 + whole / 2) / whole;
}

/* A busy holder may be interrupted in something that @function has called. */
static uint64_t time_below(json_object *json, const char *function)
{
	json_object *row, *frame;
	uint64_t time = 0;

	for_each_item(row, json, "/rows") {
		for_each_item(frame, row, "/stack")
			if (!strcmp(text_if_any(frame, "/function"), function))
				time += number(row, "/wait_total_ns");
	}
	return time;
}

/* The task is named after its site. */
static pid_t start_taker(const char *kind, const char *site, int hold_us, bool busy, bool unseen)
{
	return lmt_start(site, "take %s site=%s hold_us=%d busy=%d unseen=%d gap_us=200 rounds=-1",
			 kind, site, hold_us, busy, unseen);
}

static void check_shares(struct __test_metadata *_metadata, const char *kind, bool busy)
{
	/* Behind a busy holder, writers spin, which has no tracepoint. So a reader waits. */
	bool reader = busy && !strcmp(kind, "rwsem-write") && !kernel_is_rt();
	const char *types = reader ? "rwsem:R" : "mutex,rwsem,rt-mutex";
	uint64_t a, b, site_a, site_b, total, true_total;
	json_object *json;
	struct truth truth;
	struct timespec resolution;
	pid_t tasks[3];

	clock_getres(CLOCK_MONOTONIC, &resolution);
	ASSERT_EQ(1, resolution.tv_nsec)
		TH_LOG("the guest has no high-resolution timers");

	load("");
	lmt("blame");
	tasks[0] = start_taker(kind, "a", 5000, busy, reader);
	tasks[1] = start_taker(kind, "b", 2500, busy, reader);
	tasks[2] = start_taker(reader ? "rwsem-read" : kind, "c", 0, false, false);
	sleep_ms(4000);
	for (size_t i = 0; i < ARRAY_LEN(tasks); i++)
		stop(tasks[i]);
	truth = lmt("blame");
	true_total = truth.a + truth.b + truth.c + truth.none;

	json = report("-ot -S lmt_site_ -Y %s", types);
	total = number(json, "/total/wait_total_ns");
	a = sum_rows(json, "/wait_total_ns", "/thread/comm", "a");
	b = sum_rows(json, "/wait_total_ns", "/thread/comm", "b");
	json = report("-o --by stack -S lmt_site_ -Y %s", types);
	site_a = time_below(json, "lmt_site_a");
	site_b = time_below(json, "lmt_site_b");

	TH_LOG("a %d%% (truly %d%%), b %d%% (%d%%), named with a stack %d%%", percent(a, total),
	       percent(truth.a, true_total), percent(b, total), percent(truth.b, true_total),
	       percent(site_a + site_b, total));
	EXPECT_LE(abs(percent(a, total) - percent(truth.a, true_total)), 5);
	EXPECT_LE(abs(percent(b, total) - percent(truth.b, true_total)), 5);
	EXPECT_GE(percent(site_a + site_b, total), 85);
	/* A busy holder that lets go before the IPI arrives has no stack, but never another's. */
	EXPECT_LE(site_a, a);
	EXPECT_LE(site_b, b);
}

GUEST_TEST(mutex_sleeping)
{
	check_shares(_metadata, "mutex", false);
}

GUEST_TEST(mutex_busy)
{
	check_shares(_metadata, "mutex", true);
}

GUEST_TEST(rwsem_sleeping)
{
	check_shares(_metadata, "rwsem-write", false);
}

GUEST_TEST(rwsem_busy)
{
	check_shares(_metadata, "rwsem-write", true);
}

GUEST_TEST(rt_mutex_sleeping)
{
	check_shares(_metadata, "rt-mutex", false);
}

GUEST_TEST(rt_mutex_busy)
{
	check_shares(_metadata, "rt-mutex", true);
}

/* Each further stuck lock moves the places at which the sampler's ticks use up their budget. */
GUEST_TEST(short_waits_count_wherever_a_tick_ends)
{
	static const char * const kinds[] = { "mutex", "rwsem-write", "rt-mutex" };
	uint64_t before = 0, after;
	struct truth truth;
	pid_t tasks[2];

	load("");
	for (int stuck = 1; stuck <= 21; stuck++) {
		lmt_hold("holder", "%s lock=%d", kinds[stuck % 3], 1 + stuck % 7);
		lmt_block("stuck", "%s lock=%d", kinds[stuck % 3], 1 + stuck % 7);
		if (stuck < 8)
			continue;

		lmt("blame");
		for (size_t i = 0; i < ARRAY_LEN(tasks); i++)
			tasks[i] = start_taker("mutex", "c", 2000, false, false);
		sleep_ms(2000);
		for (size_t i = 0; i < ARRAY_LEN(tasks); i++)
			stop(tasks[i]);
		truth = lmt("blame");
		after = number(report("-o -S lmt_site_c -Y mutex,rt-mutex"), "/total/wait_total_ns");
		TH_LOG("beside %d stuck locks: %d%%", stuck,
		       percent(after - before, truth.c + truth.none));
		EXPECT_WITHIN(after - before, truth.c + truth.none, 30);
		before = after;
	}
}

TEST_HARNESS_MAIN
