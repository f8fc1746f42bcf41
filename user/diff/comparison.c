// SPDX-License-Identifier: GPL-2.0
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "diff/comparison.h"
#include "model/label.h"
#include "model/names.h"
#include "model/stats.h"

const char *const side_names[NR_SIDES] = { "old", "new" };

/* A match is known by its interned names: those of the columns, the family and the frames. */
static struct match *match_of(struct comparison *comparison, struct arena *scratch,
			      const struct group *group, size_t depth)
{
	const struct view *view = comparison->view;
	const struct stack *stack = group->party->stack;
	size_t nr = view->nr_columns, nr_frames = stack ? min_u64(stack->nr, depth) : 0;
	size_t size = (nr + 1 + nr_frames) * sizeof(const char *);
	const char **names = arena_alloc(scratch, size);
	struct map_entry *entry;
	struct match *match;

	for (size_t i = 0; i < nr; i++)
		names[i] = string_intern(column_diff_name(scratch, view, view->columns[i], group));
	if (group->other || view_has_key(view, KEY_LOCK))
		names[nr] = string_intern(type_family(group->type));
	for (size_t i = 0; i < nr_frames; i++)
		names[nr + 1 + i] = string_intern(base_name(scratch, stack->frames[i]));

	entry = map_entry(&comparison->by_names, names, size);
	if (!entry->value) {
		names = (const char **)entry->key;
		match = arena_alloc(&comparison->by_names.arena, sizeof(*match));
		*match = (struct match){ names, names[nr], names + nr + 1, nr_frames };
		match->serial = comparison->nr;
		*array_push(comparison->matches, comparison->nr) = match;
		entry->value = match;
	}
	return entry->value;
}

static void add_side(struct comparison *comparison, enum side side, size_t depth)
{
	const struct report *report = comparison->reports[side];
	scoped_arena scratch = {};

	comparison->time[side] = coverage_time(&report->coverage);
	comparison->total.stats[side] = report->total;
	pointers_for_each(group, report->groups.all, report->groups.nr) {
		stats_add(&match_of(comparison, &scratch, group, depth)->stats[side], &group->stats);
		arena_reset(&scratch);
	}
}

/* Stacks that were cut at different depths match only down to the shallowest cut. */
static size_t common_depth(const struct comparison *comparison)
{
	size_t depth = view_has_key(comparison->view, KEY_STACK) ? SIZE_MAX : 0;

	for (int side = 0; side < NR_SIDES; side++) {
		const struct coverage *coverage = &comparison->reports[side]->coverage;

		for (size_t i = 0; i < coverage->nr_origins; i++)
			depth = min_u64(depth,
					view_depth(comparison->view, coverage->origins[i]) ?: SIZE_MAX);
	}
	return depth;
}

static int compare_matches(const void *left, const void *right)
{
	const struct match *a = *(struct match *const *)left, *b = *(struct match *const *)right;

	return (a->rank < b->rank) - (a->rank > b->rank) ?: compare_u64(a->serial, b->serial);
}

void comparison_build(struct comparison *comparison, const struct report *old,
		      const struct report *new)
{
	*comparison = (struct comparison){ .view = &new->view, .reports = { old, new } };
	add_side(comparison, NEW, common_depth(comparison));
	add_side(comparison, OLD, common_depth(comparison));
	pointers_for_each(match, comparison->matches, comparison->nr)
		match->rank = fabs(match_figure(comparison, match, CHANGE, comparison->view->sort));
	array_sort(comparison->matches, comparison->nr, sizeof(*comparison->matches),
		   compare_matches);
}

void comparison_free(struct comparison *comparison)
{
	free(comparison->matches);
	map_free(&comparison->by_names);
}

double match_figure(const struct comparison *comparison, const struct match *match,
		    enum side side, enum field_id field)
{
	double old, change;

	if (side != CHANGE)
		return report_figure(comparison->reports[side], field, &match->stats[side],
				     comparison->time[side]);
	if (!match_knows(match, CHANGE, field))
		return 0;
	old = match_figure(comparison, match, OLD, field);
	change = match_figure(comparison, match, NEW, field) - old;
	return fabs(change) <= 4 * DBL_EPSILON * old ? 0 : change;
}

bool match_knows(const struct match *match, enum side side, enum field_id field)
{
	if (side == CHANGE)
		return match_knows(match, OLD, field) && match_knows(match, NEW, field);
	return stats_empty(&match->stats[side]) || field_is_known(field, &match->stats[side]);
}

const char *match_status(const struct comparison *comparison, const struct match *match)
{
	double change = match_figure(comparison, match, CHANGE, comparison->view->sort);

	if (stats_empty(&match->stats[OLD]) != stats_empty(&match->stats[NEW]))
		return stats_empty(&match->stats[OLD]) ? "new" : "gone";
	if (!match_knows(match, CHANGE, comparison->view->sort))
		return "unknown";
	return change > 0 ? "worse" : change < 0 ? "better" : "same";
}
