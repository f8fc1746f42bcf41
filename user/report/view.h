/* SPDX-License-Identifier: GPL-2.0 */
/* A view: which waits it covers, and what it shows of them. */
#ifndef LOCKMOD_VIEW_H
#define LOCKMOD_VIEW_H

#include "model/subject.h"

/* Which waits a view covers. The items of a list are alternatives, and all lists must agree. */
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
	bool may_be_workload;		/* a cgroup that was given without its first slash */
	bool seen;			/* by filter_observe() */
};

struct name_list {
	struct filter_name *names;
	size_t nr;
};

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
	return filter->types & BIT(TYPE_BLOCKED);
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

/* What a contention report shows: a measure, its columns, and the fields of its rows. */

/* Each has its entry in keys.c. --help lists them in this order. */
enum key {
	KEY_CALLER,
	KEY_STACK,
	KEY_LEAF,
	KEY_LOCK,
	KEY_TYPE,
	KEY_THREAD,
	KEY_NSPID,
	KEY_PROCESS,
	KEY_COMM,
	KEY_PARENT,
	KEY_POD,		/* these three are in the order of enum workload_kind */
	KEY_CONTAINER,
	KEY_UNIT,
	KEY_WORKLOAD,
	KEY_CGROUP,
	KEY_CPU,
	KEY_STATE,
	KEY_EVIDENCE,
	KEY_BLOCKER,
	KEY_CAUSE,
	KEY_DEVICE,
	KEY_HOST,
	NR_KEYS
};

enum field_id {
	FIELD_CONTENDED,
	FIELD_WAIT_TOTAL,
	FIELD_WAIT_MAX,
	FIELD_WAIT_MIN,
	FIELD_AVG_WAIT,
	FIELD_P50,
	FIELD_P90,
	FIELD_P99,
	FIELD_SHARE,
	FIELD_SPIN,
	FIELD_ABORTED,
	FIELD_HOLD_AVG,
	FIELD_HOLD_MAX,
	NR_FIELDS
};

struct field_info {
	const char *name, *header;
	const char *short_header;	/* of what report_figure() makes of it */
	enum { UNIT_COUNT, UNIT_TIME, UNIT_SHARE } unit;
	bool rate;			/* it grows with the time covered, so compares per second */
	bool waits_only;		/* a sampled measure does not have it, nor do sleeps */
	bool of_holds;			/* only holders have it, and 0 is unknown */
	unsigned int percentile;
};

/* The two sides of a wait. */
enum role { ROLE_DEFAULT, ROLE_WAITER, ROLE_HOLDER, NR_ROLES };

struct measure_info {
	const char *name;		/* of those whom its rows are about */
	enum role role;			/* the same */
	bool sampled;			/* it is an estimate, and has no whole waits */
	const char *report;		/* the subcommand that shows it */
	const char *sampler;		/* what it samples instead, in an error */
	const char *title, *total, *per, *none;	/* its wording */
};

struct view_column {
	enum key key;
	enum role role;			/* by default the key's, or else the measure's */
};

#define MAX_COLUMNS (3 * NR_KEYS)

extern const struct field_info fields[NR_FIELDS];
extern const char *const role_prefixes[NR_ROLES];

/* What tells a group from the others of its view. It is the same in every report. */
struct group_key {
	const void *bytes;
	size_t size;
};

/* One group of another view, with the same filter. */
struct focus {
	const struct view *view;
	struct group_key key;
};

struct view {
	struct view_column columns[MAX_COLUMNS];
	size_t nr_columns;
	enum lockmod_measure measure;
	/* Whose rows it has. The holder of a sleep is its waker. */
	enum { VIEW_LOCKS, VIEW_SLEEPS, VIEW_BOTH } waits;
	enum field_id sort;
	bool with_waiters;		/* blame, and the same view of the waits beside it */
	bool overview;			/* and a struct overview beside it */
	bool distribution;		/* percentiles or histograms are shown */
	bool with_chains;		/* also the open waits that its own are stuck behind */
	bool replays_intervals;		/* of which most may have no snapshot */
	const uint64_t *until;		/* the last wall time, which follows the clock; or NULL */
	uint64_t max_stack;		/* 0 for what each origin promises */
	size_t max_groups;		/* see groups_fold(); 0 for no limit */
	uint64_t threshold;		/* shorter open waits and stalls are left out */
	struct filter *filter;
	const struct focus *focus;	/* only the rows of that group; or NULL */
};

const struct measure_info *view_measure(const struct view *view);

/* It adds what the column implies too. */
void view_add_column(struct view *view, struct view_column column);

/* These two are about a column with the default role. */
bool view_has_key(const struct view *view, enum key key);
void view_add_key(struct view *view, enum key key);

/* As --by takes it: "cgroup", "holder.cgroup". It is never freed. */
const char *column_name(struct view_column column);

/* Never ROLE_DEFAULT. */
enum role column_role(const struct view *view, struct view_column column);

/* The LOCKMOD_DIM_* bits that the columns need. */
unsigned int view_dimensions(const struct view *view);

/* Whether a column has more than the first frame of the stack of @role. */
bool view_shows_frames(const struct view *view, const struct origin *origin, enum role role);

static inline bool view_is_of_holders(const struct view *view)
{
	return view_measure(view)->role == ROLE_HOLDER;
}

static inline bool view_has_histogram(const struct view *view)
{
	return view->measure == LOCKMOD_MEASURE_WAITS && view->waits == VIEW_LOCKS;
}

static inline bool view_has_field(const struct view *view, enum field_id field)
{
	if (fields[field].of_holds)
		return view_is_of_holders(view) && view->waits != VIEW_SLEEPS;
	return !fields[field].waits_only || view_has_histogram(view);
}

static inline unsigned int view_depth(const struct view *view, const struct origin *origin)
{
	return view->max_stack ?: origin->stack_depth;
}

/* For a share, the time of which it is one. */
uint64_t field_value(enum field_id field, const struct stats *stats);

static inline bool field_is_known(enum field_id field, const struct stats *stats)
{
	return !fields[field].of_holds || field_value(field, stats);
}

#endif
