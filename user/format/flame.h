/* SPDX-License-Identifier: GPL-2.0 */
/* The groups of a report as the paths of a flame graph. */
#ifndef LOCKMOD_FLAME_H
#define LOCKMOD_FLAME_H

#include "report/report.h"

/* From the root: the view's other keys, the functions, and last the type in brackets. */
struct flame_path {
	const uint32_t *names;		/* indexes into the flame's */
	size_t nr;
	uint64_t count, time;
};

/* Groups that differ only in their offsets share a path. */
struct flame {
	const char **names;		/* raw bytes */
	size_t nr_names;
	struct flame_path **paths;
	size_t nr_paths;

	/* Private. */
	struct map by_name, by_path;
};

/* Takes the first @nr groups of @report, whose view has KEY_STACK. */
void flame_build(struct flame *flame, const struct report *report, size_t nr);
void flame_free(struct flame *flame);

/* Makes @view one that a flame graph or a profile can be drawn from. */
void flame_shape(struct view *view);

#endif
