// SPDX-License-Identifier: GPL-2.0
/* A comparison as JSON. */
#include "diff/comparison.h"
#include "format/json.h"

static void put_figures(struct json_writer *json, const struct comparison *comparison,
			const struct match *match, enum side side)
{
	jw_open(json, side != CHANGE ? side_names[side] : "change", '{');
	for (int field = 0; field < NR_FIELDS; field++) {
		const struct field_info *info = &fields[field];
		const char *name = arena_printf(json->arena, "%s%s%s", info->name,
						info->unit == UNIT_TIME ? "_ns" : "",
						info->rate ? "_per_s" : "");

		if (!view_has_field(comparison->view, field))
			continue;
		if (match_knows(match, side, field))
			jw_real(json, name, match_figure(comparison, match, side, field), 15);
		else
			jw_string(json, name, NULL);
	}
	if (side != CHANGE) {
		jw_number(json, "contended", field_value(FIELD_CONTENDED, &match->stats[side]));
		jw_number(json, "wait_total_ns", match->stats[side].time);
	}
	jw_close(json, '}');
}

static void put_outcome(struct json_writer *json, const struct comparison *comparison,
			const struct match *match)
{
	jw_string(json, "status", match_status(comparison, match));
	for (int side = 0; side <= CHANGE; side++)
		put_figures(json, comparison, match, side);
	arena_reset(json->arena);
}

static void put_match(struct json_writer *json, const struct comparison *comparison,
		      const struct match *match)
{
	const struct view *view = comparison->view;

	for (size_t i = 0; i < view->nr_columns; i++)
		jw_string(json, diff_header(view->columns[i]), match->names[i]);
	jw_string(json, "family", match->family);
	if (view_has_key(view, KEY_STACK))
		jw_strings(json, "stack", match->stack, match->nr_frames);
	put_outcome(json, comparison, match);
}

static void put_side(struct json_writer *json, const struct comparison *comparison, enum side side)
{
	const struct report *report = comparison->reports[side];

	jw_open(json, side_names[side], '{');
	json_sources(json, &report->coverage);
	json_extent(json, report);
	jw_number(json, "recorded_ns", comparison->time[side]);
	jw_number(json, "open_waits", open_waits_count(&report->open));
	json_caveats(json, report, side_notes(json->arena, comparison, side));
	jw_close(json, '}');
}

void diff_json(struct printer *printer, const struct comparison *comparison)
{
	struct json_writer json = json_begin(printer, "diff", NULL);
	size_t nr = printer_limit(printer, comparison->nr);

	jw_string(&json, "summary", diff_sentence(json.arena, comparison));
	json_view(&json, comparison->view);
	put_side(&json, comparison, OLD);
	put_side(&json, comparison, NEW);
	jw_open(&json, "total", '{');
	put_outcome(&json, comparison, &comparison->total);
	jw_close(&json, '}');
	jw_for_each(&json, "rows", i, nr)
		put_match(&json, comparison, comparison->matches[i]);
	jw_number(&json, "omitted", comparison->nr - nr);
	json_end(&json);
}
