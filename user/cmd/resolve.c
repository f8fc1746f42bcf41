// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "capture/capture.h"
#include "cmd/option_table.h"

static void resolve_time(struct options *options)
{
	bool has_range = options->since.kind || options->until.kind;
	const char *live = options->operands ? "a COMMAND" : options->duration ? "-d" : NULL;

	if (options->operands && (options->nr_inputs || has_range) &&
	    capture_recognise(*options->operands))
		misuse(CAPTURE_AS_OPERAND, *options->operands, *options->operands);
	if (live && options->nr_inputs)
		misuse("-i reads a capture, so it cannot go with %s", live);
	if (!live && options->follow && !options->nr_inputs)
		live = "--follow";
	if (live && has_range)
		misuse("--since and --until look back, so they cannot go with %s", live);
	if (options->follow && options->interval)
		misuse("--follow cannot go with -I");
	options->from_now = live || ((options->from_now || options->interval) &&
				     !options->nr_inputs && !has_range);
}

bool spinning_has_column(struct view_column column)
{
	struct view view = { { column }, 1, LOCKMOD_MEASURE_SPINNING };

	return !(view_dimensions(&view) & ~lockmod_rows[LOCKMOD_ROW_SPINNING].dimensions);
}

/* All that a wait itself has of a holder is its blocker, so any other such key implies -o. */
static void resolve_measure(struct view *view, unsigned int groups)
{
	if (groups & OPTIONS_SPINNING)
		view->measure = LOCKMOD_MEASURE_SPINNING;
	for (size_t i = 0; i < view->nr_columns; i++) {
		struct view_column column = view->columns[i];

		if ((groups & OPTIONS_SPINNING) && !spinning_has_column(column))
			misuse("--by %s: a sample of spinning has only a stack and a process",
			       column_name(column));
		if (column_role(view, column) == ROLE_HOLDER && column.key != KEY_BLOCKER)
			view->measure = LOCKMOD_MEASURE_BLAME;
	}
}

/* A sleep is in a table only if it is asked for, by its type or by a key that only sleeps have. */
static void resolve_sleeps(struct options *options, unsigned int groups)
{
	struct filter *filter = &options->filter;
	struct view *view = &options->view;

	if (view_has_key(view, KEY_CAUSE) || view_has_key(view, KEY_DEVICE)) {
		filter->types = filter->types ?: BIT(TYPE_BLOCKED);
		if (!filter_names_blocked(filter))
			misuse("--by cause and --by device are about blocked sleeps; add blocked to -Y");
	}
	if (!filter_names_blocked(filter))
		return;
	if (groups & OPTIONS_SPINNING)
		misuse("-Y blocked: a blocked task does not spin; see lockmod-read -Y blocked");
	if (!(groups & (OPTIONS_TABLE | OPTIONS_TOP | OPTIONS_DIFF)) ||
	    (options->format && (options->format->traits & FORMAT_COUNTERS)))
		return;
	if (filter->cpus.nr || view_has_key(view, KEY_CPU))
		misuse("sleeps are not counted by CPU, so -Y blocked cannot go with -C or --by cpu");
	view->waits = filter->types == BIT(TYPE_BLOCKED) ? VIEW_SLEEPS : VIEW_BOTH;
}

__noreturn static void refuse_field(const struct view *view, const char *name)
{
	if (view->waits != VIEW_LOCKS)
		misuse("-Y blocked has only the number, sum and extremes of sleeps, and no %s", name);
	misuse("%s and not whole waits, so it has no %s", view_measure(view)->sampler, name);
}

static void resolve_table(struct options *options, unsigned int groups, bool has_by)
{
	static const enum field_id usual[] = {
		FIELD_CONTENDED, FIELD_WAIT_TOTAL, FIELD_WAIT_MAX, FIELD_AVG_WAIT,
	};
	struct printer *printer = &options->printer;
	struct view *view = &options->view;

	resolve_measure(view, groups);
	resolve_sleeps(options, groups);
	if (!view->nr_columns ||
	    (view_is_of_holders(view) && !has_by && !view_has_key(view, KEY_THREAD)))
		view_add_key(view, KEY_CALLER);
	if (printer->verbose && view_has_key(view, KEY_CALLER)) {
		view_add_key(view, KEY_STACK);
		view->with_waiters = view_is_of_holders(view);
	}

	/* A comparison takes four columns for each field. */
	if (!printer->nr_fields && !(groups & OPTIONS_DIFF))
		for (size_t i = 0; i < ARRAY_SIZE(usual); i++)
			printer_add_field(printer, usual[i]);
	printer_add_field(printer, view->sort);

	if (printer->histogram && !view_has_histogram(view))
		refuse_field(view, "histogram");
	view->distribution = printer->histogram;
	for (size_t i = 0; i < printer->nr_fields; i++) {
		const struct field_info *field = &fields[printer->fields[i]];

		if (field->of_holds && !view_is_of_holders(view))
			misuse("only holders have a %s; see -o", field->name);
		if (!view_has_field(view, printer->fields[i]))
			refuse_field(view, field->name);
		view->distribution |= field->percentile;
	}
}

/* Which waits a filter or a range of time covers changes as the history ages. */
static void check_counters(const struct options *options)
{
	const struct filter *filter = &options->filter;
	const char *name = options->format->name;

	if (options->from_now || options->since.kind || options->until.kind)
		misuse("--format %s counts from the load of the module, so it takes no choice of time",
		       name);
	if (filter_dimensions(filter, &(struct origin){}))
		misuse("--format %s takes no filter but -Y, since its counters could fall", name);
	if (options->view.measure != LOCKMOD_MEASURE_WAITS)
		misuse("--format %s counts waits, so it cannot go with %s", name,
		       view_is_of_holders(&options->view) ? "-o" : "spinning");
}

/* A name never chooses the format, since scripts may rely on text under any name. */
static void note_suffix(const char *path)
{
	static const struct {
		const char *suffix, *format;
	} usual[] = {
		{ ".html", "html" }, { ".htm", "html" }, { ".json", "json" }, { ".jsonl", "json" },
		{ ".csv", "csv" }, { ".folded", "folded" }, { ".prom", "prometheus" },
		{ ".pprof", "pprof" }, { ".pb", "pprof" }, { ".pb.gz", "pprof" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(usual); i++)
		if (!strcasecmp(path + sub_sat(strlen(path), strlen(usual[i].suffix)),
				usual[i].suffix))
			note("%s gets plain text; for what its name suggests, add --format %s", path,
			     usual[i].format);
}

static void resolve_format(struct options *options)
{
	if (!options->format)
		options->format = options->printer.separator ? &csv_format : &text_format;
	if (options->printer.separator && options->format != &csv_format)
		misuse("-x means CSV, so it cannot go with --format %s", options->format->name);
	options->printer.separator = options->printer.separator ?: ",";
	if (options->interval && (options->format->traits & FORMAT_SINGLE))
		misuse("--format %s holds one result, so it cannot go with -I",
		       options->format->name);
	if (options->format->traits & FORMAT_COUNTERS)
		check_counters(options);
	if (options->format->shape)
		options->format->shape(&options->view);
	/* Folding keeps half, and -E must get the rows that it asks for. */
	if (options->view.max_groups && options->printer.entries > options->view.max_groups / 2)
		options->view.max_groups = 2 * min_u64(options->printer.entries, UINT32_MAX / 32);
}

void options_resolve(struct options *options, unsigned int groups, bool has_by)
{
	if (groups & OPTIONS_TIME)
		resolve_time(options);
	resolve_table(options, groups, has_by);
	if ((groups & OPTIONS_PRINT) && options->output && !options->format &&
	    !options->printer.separator)
		note_suffix(options->output);
	resolve_format(options);
}
