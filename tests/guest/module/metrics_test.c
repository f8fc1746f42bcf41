// SPDX-License-Identifier: GPL-2.0
/* The gauges that the alerts watch. */
#include "fixture.h"

/* In thousandths. */
static long gauge(const char *name)
{
	return 1000 * atof(shell("lockmod-read --format prometheus | sed -n 's/^lockmod_%s //p'", name));
}

GUEST_TEST(a_parent_in_vfork_is_no_hang)
{
	pid_t parent;
	int hold[2];
	char byte;

	load("");
	ASSERT_EQ(0, pipe(hold));
	parent = fork();
	if (!parent) {
		close(hold[1]);
		if (!vfork())
			_exit(read(hold[0], &byte, 1));
		_exit(0);
	}
	AWAIT(task_state(parent) == 'D');
	sleep_ms(500);
	EXPECT_GE(gauge("blocked_tasks"), 1000);
	/* The guest's own files are read over 9p, which blocks for a moment now and then. */
	EXPECT_LT(gauge("oldest_blocked_task_seconds"), 500);
	close(hold[1]);
	finish(parent);
}

TEST_HARNESS_MAIN
