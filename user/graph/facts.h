/* SPDX-License-Identifier: GPL-2.0 */
/* The facts of a whole record, each with the time in which it was seen, in bounded memory. */
#ifndef LOCKMOD_FACTS_H
#define LOCKMOD_FACTS_H

#include "graph/edge.h"

struct known_fact {
	struct fact fact;		/* as it was last seen */
	const struct origin *origin;
	const char *boot;
	struct span seen;
};

/* Begins as all zeroes. */
struct facts {
	struct known_fact *all;
	size_t nr;
	struct map latest;		/* of each thing, its index plus one; the arena has the strings */
};

/* All NULL if there is none. */
struct limit {
	const char *name;		/* "memory.high", "dirty", "freezer" */
	const char *cgroup;		/* NULL for the machine's, or one of version 1 */
	const char *setting;		/* NULL if it was not read; it may then be an ancestor's */
};

#define for_each_known(each, facts) array_for_each(each, (facts)->all, (facts)->nr)

void facts_add(struct facts *facts, const struct batch *batch);
void facts_free(struct facts *facts);

/* Whether it was seen during @span, or within moments of it. */
bool fact_holds(const struct known_fact *known, struct span span);

/* The one about @device that was seen nearest to @span, or NULL; and its text. */
const struct known_fact *facts_nearest(const struct facts *facts, const char *boot, enum fact_kind kind,
				       uint32_t device, struct span span);
const char *facts_text(const struct facts *facts, const char *boot, enum fact_kind kind, uint32_t device,
		       struct span span);

/* The server that an open sleep is stuck on, or NULL. */
const struct fact *facts_server(const struct facts *facts, const struct kept_wait *kept);

/* The limit @name on @cgroup or an ancestor during @span, or else on @cgroup with no setting. */
struct limit facts_limit(const struct facts *facts, const char *boot, const char *name,
			 const char *cgroup, uint32_t disk, struct span span);

/* Whether @cgroup is @ancestor or below it. NULL stands for the root. */
bool cgroup_is_within(const char *cgroup, const char *ancestor);

#endif
