/* SPDX-License-Identifier: GPL-2.0 */
/* What every test program starts with. */
#ifndef FIXTURE_H
#define FIXTURE_H

#include <kselftest_harness.h>

#include "report.h"

FIXTURE(guest) {};

FIXTURE_SETUP(guest)
{
	guest_reset();
}

FIXTURE_TEARDOWN(guest)
{
	guest_reset();
}

/* A test that starts with lockmod unloaded, and leaves no process behind. */
#define GUEST_TEST(name) TEST_F_TIMEOUT(guest, name, 3000)

#define EXPECT_WITHIN(value, truth, percent) do {			\
	EXPECT_GE((uint64_t)(value), (truth) * (100 - (percent)) / 100);	\
	EXPECT_LE((uint64_t)(value), (truth) * (100 + (percent)) / 100);	\
} while (0)

#endif
