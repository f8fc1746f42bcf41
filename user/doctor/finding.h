/* SPDX-License-Identifier: GPL-2.0 */
/* What the checks have found: a grade each, and the steps that put it right. */
#ifndef LOCKMOD_DOCTOR_FINDING_H
#define LOCKMOD_DOCTOR_FINDING_H

#include <stdbool.h>

#include "util/alloc.h"

enum grade {
	GRADE_OK,
	GRADE_NOTE,	/* worth knowing, and nothing is wrong */
	GRADE_WARN,	/* it works, but badly or not for long */
	GRADE_FAIL,	/* it does not work */
};

struct finding {
	enum grade grade;
	const char *topic;
	char *text;
	char **fixes;
	size_t nr_fixes;
};

/* All zeroes is an empty list. */
struct findings {
	struct finding *items;
	size_t nr;
	struct arena arena;	/* holds all of it */
};

__printf(4, 5) void finding_add(struct findings *findings, enum grade grade, const char *topic,
				const char *format, ...);
/* Adds a step to the latest finding. */
__printf(2, 3) void finding_fix(struct findings *findings, const char *format, ...);
bool findings_failed(const struct findings *findings);

#endif
