// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "model/stats.h"
#include "report/report.h"
#include "report/samples.h"

void report_init(struct report *report, const struct view *view)
{
	*report = (struct report){ .view = *view };
	if (view->with_waiters) {
		struct view waiters = *view;

		waiters.measure = LOCKMOD_MEASURE_WAITS;
		waiters.with_waiters = false;
		report->waiters = xmalloc(sizeof(*report->waiters));
		report_init(report->waiters, &waiters);
	}
}

struct view view_part(const struct view *part, const struct view *whole)
{
	struct view view = *part;

	view.sort = FIELD_WAIT_TOTAL;
	view.waits = part->waits ?: whole->waits;
	view.max_stack = whole->max_stack;
	view.until = whole->until;
	view.filter = whole->filter;
	return view;
}

/* Deciding the filter comes first: without that, a row cannot even count as (other). */
static unsigned int choose_projection(unsigned int keys, unsigned int filters)
{
	unsigned int best = 0;
	int best_score = -1;

	for (int i = 0; i < LOCKMOD_NR_PROJECTIONS; i++) {
		unsigned int kept = 0;
		int score;

		for (int kind = 0; kind < LOCKMOD_NR_ROW_KINDS; kind++)
			if (lockmod_rows[kind].projections == BIT(i))
				kept |= lockmod_rows[kind].dimensions;
		score = 2 * __builtin_popcount(kept & filters) + !(keys & ~kept);
		if (score > best_score) {
			best = BIT(i);
			best_score = score;
		}
	}
	return best;
}

/* The waits for a type that has no blame stand in for it. */
static bool row_counts(const struct view *view, const struct origin *origin,
		       unsigned int projection, const struct row *row)
{
	const struct lockmod_row_info *kind = &lockmod_rows[row->kind];

	if (kind->measure == LOCKMOD_MEASURE_SLEEPS)
		return view->waits != VIEW_LOCKS;
	if (view->waits == VIEW_SLEEPS || !(kind->projections & projection))
		return false;
	if (view_is_of_holders(view) && !(origin->blamed_types & BIT(row->subject.type)))
		return kind->measure == LOCKMOD_MEASURE_WAITS;
	return kind->measure == view->measure;
}

static void add_evidence(struct report *report, const struct subject *subject, uint64_t time)
{
	enum lockmod_evidence evidence = subject->holder.evidence;

	report->by_evidence[evidence] = add_sat(report->by_evidence[evidence], time);
	if (evidence == LOCKMOD_EVIDENCE_QUEUE &&
	    (stack_is_paravirtual(subject->stack) || stack_is_paravirtual(subject->holder.site)))
		report->paravirtual = add_sat(report->paravirtual, time);
}

static bool is_folded(enum lockmod_row_kind kind)
{
	for (int from = 0; from < LOCKMOD_NR_ROW_KINDS; from++)
		if (lockmod_rows[from].folds_into & BIT(kind))
			return true;
	return false;
}

/* Whether it shows as (not sampled), in a stack or as the holder. */
static bool lacks_detail(const struct view *view, const struct origin *origin,
			 const struct subject *subject, unsigned int keys)
{
	if ((keys & LOCKMOD_DIM_HOLDER) && subject->holder.reason == LOCKMOD_REASON_NOT_SAMPLED)
		return true;
	if (view_shows_frames(view, origin, ROLE_WAITER) && stack_is_brief(subject->stack))
		return true;
	return view_shows_frames(view, origin, ROLE_HOLDER) &&
	       stack_is_brief(holder_trim(&subject->holder, 0)->stack);
}

static void add_row(struct report *report, const struct origin *origin, const struct row *row,
		    unsigned int keys)
{
	unsigned int kept = lockmod_rows[row->kind].dimensions;
	const struct focus *focus = report->view.focus;
	struct subject subject = row->subject;
	enum filter_result result;
	bool other;

	if (lockmod_rows[row->kind].measure == LOCKMOD_MEASURE_SLEEPS)
		subject.type = TYPE_BLOCKED;
	else
		kept |= LOCKMOD_DIM_DISK;
	result = filter_judge(report->view.filter, origin, &subject, kept);
	if (result == FILTER_UNDECIDED)
		stats_add(&report->undecided, &row->stats);
	if (result != FILTER_YES)
		return;

	if (lockmod_rows[row->kind].measure == LOCKMOD_MEASURE_WAITS &&
	    !lockmod_type_is(subject.type, LOCKMOD_HAS_OWNER)) {
		subject.holder = (struct holder){ .reason = LOCKMOD_REASON_NO_OWNER };
		kept |= LOCKMOD_DIM_HOLDER;
	}
	if (focus && !groups_in_focus(&report->groups, focus, origin, &subject,
				      view_dimensions(focus->view) & ~kept))
		return;

	stats_add(&report->total, &row->stats);
	add_evidence(report, &subject, row->stats.time);
	if (is_folded(row->kind))
		stats_add(&report->folded, &row->stats);
	other = keys & ~kept;
	if (other)
		stats_add(&report->unattributed, &row->stats);
	else if (lacks_detail(&report->view, origin, &subject, keys))
		stats_add(&report->not_sampled, &row->stats);
	else if (row->estimated)
		stats_add(&report->sampled, &row->stats);
	groups_add(&report->groups, &report->view, origin, &subject, &row->stats, other);
	groups_fold(&report->groups, &report->view);
}

static void add_window(struct report *report, const struct origin *origin,
		       const struct window *window)
{
	unsigned int keys = view_dimensions(&report->view);
	/* The rows of a focus are those that its own view summed. */
	unsigned int wanted = report->view.focus ? view_dimensions(report->view.focus->view) : keys;
	unsigned int projection =
		choose_projection(wanted & ~(LOCKMOD_DIM_HOLDER | LOCKMOD_DIM_DISK),
				  filter_dimensions(report->view.filter, origin));

	for (int i = 0; i < LOCKMOD_NR_COUNTERS; i++)
		report->counters[i] = add_sat(report->counters[i], window->counters[i]);
	array_for_each(row, window->rows, window->nr_rows) {
		const struct lockmod_row_info *kind = &lockmod_rows[row->kind];

		if (kind->measure != LOCKMOD_MEASURE_SPINNING)
			report->types_seen |= BIT(row->subject.type);
		else if (filter_judge(report->view.filter, origin, &row->subject,
				      kind->dimensions) == FILTER_YES)
			stats_add(&report->spinning, &row->stats);
		if (!stats_empty(&row->stats) && row_counts(&report->view, origin, projection, row))
			add_row(report, origin, row, keys);
	}
}

static void keep_counters(struct report *report, const struct snapshot *snapshot)
{
	struct batch copy = { .snapshot = &(struct snapshot){
		.callers = snapshot->callers, .nr_callers = snapshot->nr_callers,
		.workloads = snapshot->workloads, .nr_workloads = snapshot->nr_workloads,
	} };

	batch_store_reset(&report->store);
	batch_copy(&report->store, &copy);
	report->monitored = *copy.snapshot;
}

static const struct window *apply_samples(struct report *report, struct arena *arena,
					  const struct batch *batch)
{
	const struct view *view = &report->view;
	struct sample_query query = {
		view->filter,
		view_dimensions(view) | (view->focus ? view_dimensions(view->focus->view) : 0),
		view_shows_frames(view, batch->origin, ROLE_WAITER),
	};
	const struct window *window;

	if (view->measure != LOCKMOD_MEASURE_WAITS || view->waits == VIEW_SLEEPS)
		return batch->window;
	query.dimensions &= LOCKMOD_DIM_ALL;
	window = samples_apply(arena, batch, &query);
	report->nr_samples = add_sat(report->nr_samples, query.nr_samples);
	return window;
}

static void add_snapshot(struct report *report, const struct batch *batch)
{
	const struct view *view = &report->view;

	/* Most snapshots of a spool leave the counters out. */
	if (batch->snapshot->nr_callers || batch->snapshot->nr_workloads)
		keep_counters(report, batch->snapshot);
	for_each_wait(wait, batch->snapshot) {
		struct wait_list *longest = &report->longest[wait->class];

		if (!wait->ended || !view_covers(view, batch->origin, wait) ||
		    (longest->nr && span_length(wait) <= span_length(&longest->waits->wait)))
			continue;
		wait_list_free(longest);
		wait_list_add(longest, view, batch->origin, wait);
	}
}

void report_add(struct report *report, const struct batch *batch)
{
	scoped_arena arena = {};

	coverage_add(&report->coverage, batch);
	open_waits_update(&report->open, &report->view, batch, report->view.with_chains);
	if (batch->window)
		add_window(report, batch->origin, apply_samples(report, &arena, batch));
	else
		add_snapshot(report, batch);
	if (report->waiters)
		report_add(report->waiters, batch);
}

void report_sort(struct report *report)
{
	groups_sort(&report->groups, report->view.sort);
	chains_free(&report->chains);
	chains_build(&report->chains, &report->open);
	if (report->waiters)
		report_sort(report->waiters);
}

bool report_is_scoped(const struct report *report)
{
	for (size_t i = 0; i < report->coverage.nr_origins; i++)
		if (filter_scopes(report->view.filter, report->coverage.origins[i]))
			return true;
	return false;
}

double report_figure(const struct report *report, enum field_id field, const struct stats *stats,
		     uint64_t time)
{
	if (field == FIELD_SHARE)
		return report_share(report, stats);
	if (!fields[field].rate)
		return field_value(field, stats);
	return time ? (double)field_value(field, stats) * NSEC_PER_SEC / time : 0;
}

void report_free(struct report *report)
{
	if (report->waiters)
		report_free(report->waiters);
	free(report->waiters);
	batch_store_free(&report->store);
	chains_free(&report->chains);
	coverage_free(&report->coverage);
	groups_free(&report->groups);
	open_waits_free(&report->open);
	for (int class = 0; class < NR_WAIT_CLASSES; class++)
		wait_list_free(&report->longest[class]);
}
