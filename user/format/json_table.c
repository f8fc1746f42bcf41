// SPDX-License-Identifier: GPL-2.0
/* The contention report as JSON. */
#include "format/json.h"
#include "model/names.h"
#include "model/stats.h"
#include "report/keys.h"
#include "util/units.h"

static void put_histogram(struct json_writer *json, const struct stats *stats)
{
	jw_open(json, "histogram", '[');
	for (int i = 0; i < LOCKMOD_NR_BUCKETS; i++) {
		if (!stats->buckets[i])
			continue;
		jw_open(json, NULL, '{');
		jw_number(json, "from_ns", bucket_start(i));
		jw_number_or_null(json, "to_ns", i + 1 < LOCKMOD_NR_BUCKETS, bucket_end(i));
		jw_number(json, "count", stats->buckets[i]);
		jw_close(json, '}');
	}
	jw_close(json, ']');
}

static void put_figures(struct json_writer *json, const struct report *report,
			const struct stats *stats, bool histogram)
{
	for (int field = 0; field < NR_FIELDS; field++) {
		const struct field_info *info = &fields[field];

		if (!view_has_field(&report->view, field))
			continue;
		if (info->unit == UNIT_SHARE)
			jw_fraction(json, info->name, report_share(report, stats));
		else if (info->unit == UNIT_TIME)
			jw_number_or_null(json, arena_printf(json->arena, "%s_ns", info->name),
					  field_is_known(field, stats), field_value(field, stats));
		else
			jw_number(json, info->name, field_value(field, stats));
	}
	if (view_measure(&report->view)->sampled)
		jw_number(json, "samples", stats->samples);
	if (histogram)
		put_histogram(json, stats);
}

static void put_rows(struct json_writer *json, const struct printer *printer, const char *name,
		     const struct report *report)
{
	const struct view *view = &report->view;

	jw_for_each(json, name, i, printer_limit(printer, report->groups.nr)) {
		const struct group *group = report->groups.all[i];

		columns_json(json, view, group);
		if (view_dimensions(view) & LOCKMOD_DIM_HOLDER)
			jw_string(json, "reason", group->other ? NULL : reason_name(group->reason));
		jw_string(json, "other", group->other ? type_family(group->type) : NULL);
		put_figures(json, report, &group->stats, printer->histogram);
		arena_reset(json->arena);
	}
}

static void put_amount(struct json_writer *json, const char *name, const struct stats *stats)
{
	jw_open(json, name, '{');
	jw_number(json, "contended", field_value(FIELD_CONTENDED, stats));
	jw_number(json, "wait_total_ns", stats->time);
	jw_close(json, '}');
}

static void put_gaps(struct json_writer *json, const struct coverage *coverage)
{
	struct gaps gaps = coverage_gaps(json->arena, coverage);

	if (!gaps.nr)
		return;
	jw_number(json, "not_recorded_ns", gaps.length);
	jw_for_each(json, "gaps", i, gaps.nr) {
		jw_string(json, "start", wall_rfc3339(json->arena, gaps.all[i].start));
		jw_string(json, "end", wall_rfc3339(json->arena, gaps.all[i].end));
		jw_number(json, "duration_ns", gaps.all[i].length);
		jw_string(json, "host", gaps.all[i].host);
	}
}

void json_extent(struct json_writer *json, const struct report *report)
{
	const struct coverage *coverage = &report->coverage;

	if (jw_object_or_null(json, "span", coverage->has_span)) {
		jw_string(json, "start", wall_rfc3339(json->arena, coverage->start));
		jw_string(json, "end", wall_rfc3339(json->arena, coverage->end));
		jw_number(json, "duration_ns", coverage_span(coverage));
		put_gaps(json, coverage);
		jw_close(json, '}');
	}
	jw_string(json, "scope", report_is_scoped(report) ? "command" : "all");
}

void json_view(struct json_writer *json, const struct view *view)
{
	jw_string(json, "side", view_measure(view)->name);
	jw_open(json, "by", '[');
	for (size_t i = 0; i < view->nr_columns; i++)
		jw_string(json, NULL, column_name(view->columns[i]));
	jw_close(json, ']');
	jw_string(json, "sort", fields[view->sort].name);
}

void json_caveats(struct json_writer *json, const struct report *report, const struct notes *notes)
{
	put_amount(json, "folded", &report->folded);
	put_amount(json, "unattributed", &report->unattributed);
	put_amount(json, "undecided", &report->undecided);
	put_amount(json, "sampled", &report->sampled);
	put_amount(json, "not_sampled", &report->not_sampled);
	jw_number(json, "detail_samples", report->nr_samples);
	jw_open(json, "counters", '{');
	for (int i = 0; i < LOCKMOD_NR_COUNTERS; i++)
		jw_number(json, counter_name(i), report->counters[i]);
	jw_close(json, '}');
	jw_strings(json, "notes", notes->lines, notes->nr);
}

void json_contention(struct printer *printer, const struct report *report)
{
	struct json_writer json = json_begin(printer, view_measure(&report->view)->report,
					     &report->coverage);

	json_extent(&json, report);
	json_view(&json, &report->view);
	jw_open(&json, "total", '{');
	put_figures(&json, report, &report->total, printer->histogram);
	jw_close(&json, '}');
	put_rows(&json, printer, "rows", report);
	jw_number(&json, "omitted",
		  report->groups.nr - printer_limit(printer, report->groups.nr));
	if (report->waiters)
		put_rows(&json, printer, "waiter_rows", report->waiters);
	json_caveats(&json, report, report_notes(json.arena, report));

	json_open_waits(&json, &report->chains);
	json_wait(&json, "longest_stall", report->longest[WAIT_LOCK].waits);
	if (report->view.waits != VIEW_LOCKS) {
		json_blocked(&json, &report->chains, report->chains.nr_blocked);
		json_wait(&json, "longest_sleep", report->longest[WAIT_SLEEP].waits);
	}
	json_end(&json);
}
