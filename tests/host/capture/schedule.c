// SPDX-License-Identifier: GPL-2.0
/* What the spooler asks the module for, and how often. */
#include "live/live.h"
#include "util/units.h"

#include "kselftest_harness.h"

#define INTERVAL	(3600 * NSEC_PER_SEC)
#define PARTS		(LOCKMOD_READ_CALLERS | LOCKMOD_READ_SUSPECTS | LOCKMOD_READ_BLOCKED)

static const struct live_options options = { .interval = INTERVAL, .background = true };

static void spin(uint64_t ms)
{
	uint64_t end = clock_ns(CLOCK_THREAD_CPUTIME_ID) + ms * NSEC_PER_MSEC;

	while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < end)
		;
}

/* Takes a snapshot at that cost in CPU time, and returns the intervals until the next. */
static uint64_t take(struct schedule *schedule, uint64_t windows_ms, uint64_t snapshot_ms)
{
	uint64_t timeout;

	schedule->next_snapshot = 0;
	schedule_parts(schedule, PARTS, schedule_next(schedule, &timeout));
	spin(windows_ms);
	schedule_excuse(schedule);
	spin(snapshot_ms);
	schedule_next(schedule, &timeout);
	return timeout / INTERVAL + 1;
}

TEST(blocked_tasks_are_asked_for_each_time)
{
	struct schedule schedule = {};

	schedule_start(&schedule, &options, 0);
	EXPECT_EQ(PARTS, schedule_parts(&schedule, PARTS, STEP_SNAPSHOT));
	EXPECT_EQ(LOCKMOD_READ_BLOCKED, schedule_parts(&schedule, PARTS, STEP_SNAPSHOT));
	schedule.in_hang = true;
	EXPECT_EQ(LOCKMOD_READ_BLOCKED | LOCKMOD_READ_SUSPECTS,
		  schedule_parts(&schedule, PARTS, STEP_SNAPSHOT));
	EXPECT_EQ(PARTS, schedule_parts(&schedule, PARTS, STEP_LAST));
}

TEST(costly_snapshots_come_less_often)
{
	struct schedule schedule = {};

	schedule_start(&schedule, &options, 0);
	EXPECT_EQ(1, take(&schedule, 0, 85));
	EXPECT_EQ(3, take(&schedule, 0, 85));
	EXPECT_EQ(1, take(&schedule, 85, 0));
	EXPECT_EQ(1, take(&schedule, 85, 0));
}

TEST_HARNESS_MAIN
