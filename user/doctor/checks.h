/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKMOD_DOCTOR_CHECKS_H
#define LOCKMOD_DOCTOR_CHECKS_H

#include "doctor/finding.h"
#include "doctor/host.h"

/* kernel.c */
void check_kernel(struct host *host, struct findings *out);
void check_cgroup_version(struct host *host, struct findings *out);
void check_clocksource(struct host *host, struct findings *out);

/* install.c */
void check_install(struct host *host, struct findings *out);

/* signing.c */
void check_signature(struct host *host, struct findings *out);

/* policy.c */
void check_loading(struct host *host, struct findings *out);
void check_access(struct host *host, struct findings *out);

/* What stops the module from loading matters only later if it is loaded now. */
static inline enum grade grade_unloadable(const struct host *host)
{
	return host->loaded ? GRADE_WARN : GRADE_FAIL;
}

#endif
