// SPDX-License-Identifier: GPL-2.0
/* A profile for pprof, with the sample types of Go's mutex profile. */
#include <errno.h>
#include <limits.h>
#include <string.h>

#include "format/format.h"
#include "model/label.h"
#include "prose/table.h"
#include "report/keys.h"
#include "util/escape.h"
#include "util/output.h"

/* The wire types of protocol buffers. */
enum { WIRE_VARINT = 0, WIRE_BYTES = 2 };

/* The field numbers of profile.proto. */
enum {
	PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE, PROFILE_MAPPING, PROFILE_LOCATION,
	PROFILE_FUNCTION, PROFILE_STRING, PROFILE_TIME = 9, PROFILE_DURATION, PROFILE_PERIOD_TYPE,
	PROFILE_PERIOD, PROFILE_COMMENT,
};

enum { VALUE_TYPE = 1, VALUE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_STRING };
enum { MAPPING_ID = 1, MAPPING_LIMIT = 3, MAPPING_FILE = 5, MAPPING_HAS_FUNCTIONS = 7 };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_FILE = 4 };

/* Repeated fields may be interleaved, so each thing is written when it is first used. */
struct profile {
	struct buffer message;
	struct map strings, mappings, locations, functions;
	struct arena *arena;
};

static void wire_varint(struct buffer *message, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		buffer_putc(message, value | 0x80);
	buffer_putc(message, value);
}

static void wire_number(struct buffer *message, unsigned int field, uint64_t value)
{
	wire_varint(message, field << 3 | WIRE_VARINT);
	wire_varint(message, value);
}

static void wire_bytes(struct buffer *message, unsigned int field, const void *bytes, size_t size)
{
	wire_varint(message, field << 3 | WIRE_BYTES);
	wire_varint(message, size);
	buffer_add(message, bytes, size);
}

/* Adds @inner, a message or a packed array, and frees it. */
static void wire_nest(struct buffer *message, unsigned int field, struct buffer *inner)
{
	wire_bytes(message, field, inner->data, inner->len);
	buffer_free(inner);
}

/* As map_number(). Returns whether @key is new. */
static bool identify(struct map *map, const void *key, size_t size, uint64_t *id)
{
	size_t known = map->nr;

	*id = map_number(map, key, size);
	return *id > known;
}

/* The format's strings must be UTF-8. */
static uint64_t string_index(struct profile *profile, const char *raw)
{
	uint64_t id;

	if (identify(&profile->strings, raw, strlen(raw) + 1, &id)) {
		const char *text = escape_copy(profile->arena, raw);

		wire_bytes(&profile->message, PROFILE_STRING, text, strlen(text));
	}
	return id - 1;
}

static void put_string(struct profile *profile, struct buffer *message, unsigned int field,
		       const char *raw)
{
	wire_number(message, field, string_index(profile, raw));
}

static uint64_t signed_limit(uint64_t value)
{
	return min_u64(value, INT64_MAX);
}

static uint64_t mapping_id(struct profile *profile, const char *module)
{
	const char *file = module ?: "vmlinux";
	struct buffer mapping = {};
	uint64_t id;

	if (!identify(&profile->mappings, file, strlen(file) + 1, &id))
		return id;
	wire_number(&mapping, MAPPING_ID, id);
	wire_number(&mapping, MAPPING_LIMIT, UINT64_MAX);
	put_string(profile, &mapping, MAPPING_FILE, file);
	/* Or pprof would look for the file, to name the addresses itself. */
	wire_number(&mapping, MAPPING_HAS_FUNCTIONS, true);
	wire_nest(&profile->message, PROFILE_MAPPING, &mapping);
	return id;
}

static uint64_t function_id(struct profile *profile, const char *name, const char *file)
{
	const uint64_t key[] = { string_index(profile, name), string_index(profile, file ?: "") };
	struct buffer function = {};
	uint64_t id;

	if (!identify(&profile->functions, key, sizeof(key), &id))
		return id;
	wire_number(&function, FUNCTION_ID, id);
	wire_number(&function, FUNCTION_NAME, key[0]);
	wire_number(&function, FUNCTION_FILE, key[1]);
	wire_nest(&profile->message, PROFILE_FUNCTION, &function);
	return id;
}

static void put_line(struct profile *profile, struct buffer *location, const char *function,
		     const struct source_line *source)
{
	struct buffer line = {};

	wire_number(&line, LINE_FUNCTION, function_id(profile, function, source->file));
	wire_number(&line, LINE_NUMBER, source->line);
	wire_nest(location, LOCATION_LINE, &line);
}

static uint64_t location_id(struct profile *profile, const struct symbol *frame)
{
	static const struct source_line nowhere;
	struct buffer location = {};
	uint64_t id;

	if (!identify(&profile->locations, &frame, sizeof(frame), &id))
		return id;
	wire_number(&location, LOCATION_ID, id);
	wire_number(&location, LOCATION_MAPPING, mapping_id(profile, frame->module));
	wire_number(&location, LOCATION_ADDRESS, frame->address);
	for (size_t i = 0; i + 1 < frame->nr_lines; i++)
		put_line(profile, &location, frame->lines[i].function ?: "(unknown)",
			 &frame->lines[i]);
	put_line(profile, &location, function_label(profile->arena, frame),
		 frame->nr_lines ? &frame->lines[frame->nr_lines - 1] : &nowhere);
	wire_nest(&profile->message, PROFILE_LOCATION, &location);
	return id;
}

static void put_sample(struct profile *profile, const struct view *view, const struct group *group)
{
	struct buffer sample = {}, inner = {};

	for (size_t i = 0; group->party->stack && i < group->party->stack->nr; i++)
		wire_varint(&inner, location_id(profile, group->party->stack->frames[i]));
	if (!group->party->stack) {
		struct view_column caller = { KEY_STACK };
		struct symbol reason = { column_label(profile->arena, view, caller, group) };

		wire_varint(&inner, location_id(profile, symbol_intern(&reason)));
	}
	wire_nest(&sample, SAMPLE_LOCATIONS, &inner);

	wire_varint(&inner, signed_limit(group->stats.count));
	wire_varint(&inner, signed_limit(group->stats.time));
	wire_nest(&sample, SAMPLE_VALUES, &inner);

	for (size_t i = 0; i < view->nr_columns; i++) {
		struct view_column column = view->columns[i];

		if (column.key == KEY_STACK && !column.role)
			continue;
		put_string(profile, &inner, LABEL_KEY, column_name(column));
		put_string(profile, &inner, LABEL_STRING,
			   column_label(profile->arena, view, column, group));
		wire_nest(&sample, SAMPLE_LABEL, &inner);
	}
	wire_nest(&profile->message, PROFILE_SAMPLE, &sample);
}

static void put_value_type(struct profile *profile, unsigned int field, const char *type,
			   const char *unit)
{
	struct buffer value = {};

	put_string(profile, &value, VALUE_TYPE, type);
	put_string(profile, &value, VALUE_UNIT, unit);
	wire_nest(&profile->message, field, &value);
}

static const char *subject_phrase(const struct view *view)
{
	if (view->waits == VIEW_SLEEPS)
		return view_is_of_holders(view) ? " of blocked tasks" : " that were blocked";
	if (view->waits == VIEW_BOTH)
		return view_is_of_holders(view) ? " of kernel locks, and of the wakers of blocked tasks" :
						  " for kernel locks, and of blocked tasks";
	return view_is_of_holders(view) ? " of kernel locks" : " for kernel locks";
}

static void put_header(struct profile *profile, const struct report *report)
{
	struct buffer *message = &profile->message;

	/* The first string must be the empty one, and the first mapping names the profile. */
	string_index(profile, "");
	mapping_id(profile, NULL);
	/* pprof shows the last type unless told otherwise. */
	put_value_type(profile, PROFILE_SAMPLE_TYPE, "contentions", "count");
	put_value_type(profile, PROFILE_SAMPLE_TYPE, "delay", "nanoseconds");
	put_value_type(profile, PROFILE_PERIOD_TYPE, "contentions", "count");
	wire_number(message, PROFILE_PERIOD, 1);
	wire_number(message, PROFILE_TIME, signed_limit(report->coverage.start));
	wire_number(message, PROFILE_DURATION, signed_limit(span_length(&report->coverage)));

	put_string(profile, message, PROFILE_COMMENT,
		   arena_printf(profile->arena, "The stacks of the %s%s.",
				view_measure(&report->view)->name, subject_phrase(&report->view)));
	put_string(profile, message, PROFILE_COMMENT, span_sentence(profile->arena, report));
	for_each_note(line, report_notes(profile->arena, report))
		put_string(profile, message, PROFILE_COMMENT, line);
}

static void pprof_contention(struct printer *printer, const struct report *report)
{
	struct profile profile = { .arena = &printer->scratch };
	struct buffer *message = &profile.message;
	gzFile file;

	put_header(&profile, report);
	for (size_t i = 0; i < printer_limit(printer, report->groups.nr); i++) {
		put_sample(&profile, &report->view, report->groups.all[i]);
		arena_reset(profile.arena);
	}
	if (message->len > INT_MAX)
		die("the profile is larger than the 2 GiB that its encoding allows; use -E");
	file = gzip_open(printer->out);
	if (gzfwrite(message->data, 1, message->len, file) != message->len || gzclose(file) != Z_OK)
		output_fail(errno);
	buffer_free(message);
	map_free(&profile.strings);
	map_free(&profile.mappings);
	map_free(&profile.locations);
	map_free(&profile.functions);
}

const struct format pprof_format = {
	.name = "pprof",
	.traits = FORMAT_SINGLE | FORMAT_BINARY | FORMAT_FOR_TOOLS,
	.shape = flame_shape,
	.contention = pprof_contention,
};
