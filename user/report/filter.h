/* SPDX-License-Identifier: GPL-2.0 */
/* Which waits a view covers. The items of a list are alternatives, and all lists must agree. */
#ifndef LOCKMOD_FILTER_H
#define LOCKMOD_FILTER_H

#include "lockmod_kinds.h"
#include "model/subject.h"

enum filter_result {
	FILTER_NO,
	FILTER_UNDECIDED,	/* what would decide it was not kept */
	FILTER_YES,
};

struct id_range {
	uint32_t first, last;
};

struct id_list {
	struct id_range *ranges;
	size_t nr;
};

struct filter_name {
	const char *text;
	uint64_t number;		/* the text as an address or id, or 0 */
	bool has_offset;		/* a function: number is an offset into it */
	bool seen;			/* by filter_observe() */
};

struct name_list {
	struct filter_name *names;
	size_t nr;
};

/* Among a filter's types, stands for blocked tasks and their sleeps. */
#define FILTER_BLOCKED LOCKMOD_NR_TYPES

/* All zeroes lets everything pass, within a capture's COMMAND. */
struct filter {
	unsigned int types;		/* a bit for each, or 0 for all */
	struct id_list cpus, pids, tids;
	struct name_list cgroups, locks, functions;
	bool all;			/* -a */
	struct intern_cache stack_results;
	struct map inner_locks;
};

void filter_add_cgroup(struct filter *filter, const char *path);
void filter_add_lock(struct filter *filter, const char *name);
void filter_add_function(struct filter *filter, const char *text);

bool filter_names_lock(const struct filter *filter, const char *name);

static inline bool filter_takes_type(const struct filter *filter, enum lockmod_type type)
{
	return !filter->types || (filter->types & BIT(type));
}

static inline bool filter_names_blocked(const struct filter *filter)
{
	return filter->types & BIT(FILTER_BLOCKED);
}

/* Whether COMMAND is only a timer. */
bool filter_has_target(const struct filter *filter);

static inline bool filter_scopes(const struct filter *filter, const struct origin *origin)
{
	return origin->has_command && !filter_has_target(filter);
}

/* The LOCKMOD_DIM_* bits that decide it. */
unsigned int filter_dimensions(const struct filter *filter, const struct origin *origin);

enum filter_result filter_judge(struct filter *filter, const struct origin *origin,
				const struct subject *subject, unsigned int dimensions);

/* Marks the cgroups and locks that occur anywhere in @batch as seen. Call it before judging. */
void filter_observe(struct filter *filter, const struct batch *batch);

void filter_free(struct filter *filter);

#endif
