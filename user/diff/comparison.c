// SPDX-License-Identifier: GPL-2.0
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "diff/comparison.h"
#include "model/label.h"
#include "model/names.h"
#include "model/stats.h"
#include "util/buffer.h"

const char *const side_names[NR_SIDES] = { "old", "new" };

static void add_name(struct buffer *names, const char *name)
{
	buffer_add(names, name, strlen(name) + 1);
}

static const char *take_name(const char **names)
{
	const char *name = *names;

	*names += strlen(name) + 1;
	return name;
}

/* The key of @entry is the names, the family and the frames, each with its terminator. */
static struct match *new_match(struct comparison *comparison, const struct map_entry *entry,
			       size_t nr_frames)
{
	struct arena *arena = &comparison->by_names.arena;
	struct match *match = arena_alloc(arena, sizeof(*match));
	const char *names = entry->key, *family;

	for (size_t i = 0; i < comparison->view->nr_columns; i++)
		match->names[i] = take_name(&names);
	family = take_name(&names);
	match->family = *family ? family : NULL;
	match->stack = arena_alloc(arena, nr_frames * sizeof(*match->stack));
	while (match->nr_frames < nr_frames)
		match->stack[match->nr_frames++] = take_name(&names);
	match->serial = comparison->nr;
	*array_push(comparison->matches, comparison->nr) = match;
	return match;
}

static void add_side(struct comparison *comparison, enum side side, size_t depth)
{
	const struct report *report = comparison->reports[side];
	const struct view *view = comparison->view;
	struct buffer names = {};
	struct arena scratch = {};

	comparison->time[side] = coverage_time(&report->coverage);
	comparison->total.stats[side] = report->total;
	for (size_t i = 0; i < report->groups.nr; i++) {
		const struct group *group = report->groups.all[i];
		size_t nr_frames = group->party->stack ? min_u64(group->party->stack->nr, depth) : 0;
		bool has_family = group->other || view_has_key(view, KEY_LOCK);
		struct map_entry *entry;

		for (size_t j = 0; j < view->nr_columns; j++)
			add_name(&names, column_diff_name(&scratch, view, view->columns[j], group));
		add_name(&names, has_family ? type_family(group->type) : "");
		for (size_t j = 0; j < nr_frames; j++)
			add_name(&names, base_name(&scratch, group->party->stack->frames[j]));

		entry = map_entry(&comparison->by_names, names.data, names.len);
		entry->value = entry->value ?: new_match(comparison, entry, nr_frames);
		stats_add(&((struct match *)entry->value)->stats[side], &group->stats);
		names.len = 0;
		arena_reset(&scratch);
	}
	buffer_free(&names);
	arena_free(&scratch);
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
	for (size_t i = 0; i < comparison->nr; i++) {
		struct match *match = comparison->matches[i];

		match->rank = fabs(match_change(comparison, match, comparison->view->sort));
	}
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
	return report_figure(comparison->reports[side], field, &match->stats[side],
			     comparison->time[side]);
}

bool match_knows(const struct match *match, enum side side, enum field_id field)
{
	if (side == NR_SIDES)
		return match_knows(match, OLD, field) && match_knows(match, NEW, field);
	return stats_empty(&match->stats[side]) || field_is_known(field, &match->stats[side]);
}

double match_change(const struct comparison *comparison, const struct match *match,
		    enum field_id field)
{
	double old = match_figure(comparison, match, OLD, field);
	double change = match_figure(comparison, match, NEW, field) - old;

	if (!match_knows(match, NR_SIDES, field))
		return 0;
	return fabs(change) <= 4 * DBL_EPSILON * old ? 0 : change;
}

const char *match_status(const struct comparison *comparison, const struct match *match)
{
	double change = match_change(comparison, match, comparison->view->sort);

	if (stats_empty(&match->stats[OLD]) != stats_empty(&match->stats[NEW]))
		return stats_empty(&match->stats[OLD]) ? "new" : "gone";
	if (!match_knows(match, NR_SIDES, comparison->view->sort))
		return "unknown";
	return change > 0 ? "worse" : change < 0 ? "better" : "same";
}
