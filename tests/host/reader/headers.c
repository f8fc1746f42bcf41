// SPDX-License-Identifier: GPL-2.0
/* The command that doctor gives for the headers of each distribution's kernels. */
#include <kselftest_harness.h>

#include "doctor/checks.h"

static const char *marker;

/* Replaces libc's, so that the only file is the one that marks a distribution. */
int access(const char *path, int mode)
{
	return strcmp(path, marker) ? -1 : 0;
}

TEST(each_kernel_has_its_package)
{
	static const char *const cases[][3] = {
		{ "/etc/redhat-release", "5.14.0-570.12.1.el9_6.x86_64",
		  "dnf install kernel-devel-5.14.0-570.12.1.el9_6.x86_64" },
		{ "/etc/redhat-release", "5.14.0-570.12.1.el9_6.x86_64+rt",
		  "dnf install kernel-rt-devel-5.14.0-570.12.1.el9_6.x86_64" },
		{ "/etc/redhat-release", "6.12.0-55.9.1.el10_0.aarch64+64k",
		  "dnf install kernel-64k-devel-6.12.0-55.9.1.el10_0.aarch64" },
		{ "/etc/redhat-release", "6.12.0-55.9.1.el10_0.aarch64+rt-64k-debug",
		  "dnf install kernel-rt-64k-debug-devel-6.12.0-55.9.1.el10_0.aarch64" },
		{ "/etc/debian_version", "6.12.48+deb13-rt-amd64",
		  "apt install linux-headers-6.12.48+deb13-rt-amd64" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct host host = {};

		marker = cases[i][0];
		snprintf(host.uts.release, sizeof(host.uts.release), "%s", cases[i][1]);
		EXPECT_STREQ(cases[i][2], host_install_headers(&host));
		arena_free(&host.arena);
	}
}

TEST_HARNESS_MAIN
