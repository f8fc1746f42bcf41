/* SPDX-License-Identifier: GPL-2.0 */
/* The checks, and what they find: a grade each, and the steps that put it right. */
#ifndef LOCKMOD_DOCTOR_CHECKS_H
#define LOCKMOD_DOCTOR_CHECKS_H

#include <stdio.h>

#include "doctor/host.h"

enum grade {
	GRADE_OK,
	GRADE_NOTE,	/* worth knowing, and nothing is wrong */
	GRADE_WARN,	/* it works, but badly or not for long */
	GRADE_FAIL,	/* it does not work */
};

/* Each finding is printed as it is added. */
struct findings {
	FILE *file;		/* NULL to make messages on stderr of them */
	enum grade least;	/* of those that are printed */
	enum grade latest;
	unsigned int nr_fixes;	/* of the latest */
	bool failed;
	struct arena arena;
};

/* finding.c */
__printf(4, 5) void finding_add(struct findings *findings, enum grade grade, const char *topic,
				const char *format, ...);
/* Adds a step to the latest finding. */
__printf(2, 3) void finding_fix(struct findings *findings, const char *format, ...);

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
