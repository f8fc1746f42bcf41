// SPDX-License-Identifier: GPL-2.0
#include <regex.h>
#include <stdlib.h>
#include <traceevent/event-parse.h>

#include "perf/tracing.h"
#include "util/alloc.h"

#define MAGIC		"\027\010\104tracing"
#define MAX_FORMAT	4096
#define WORD		"[a-z_][a-z0-9_]*"
#define NUMBER		"[0-9]{1,5}"

const char *const tracepoint_names[NR_TRACEPOINTS] = { "contention_begin", "contention_end" };

/* libtraceevent trusts its input, so it is shown only plain fields, and no print format. */
static char *vetted_format(struct cursor text)
{
	static const char pattern[] = "^name: " WORD "\nID: " NUMBER "\nformat:\n"
		"((\tfield:(" WORD " )+(\\* )?" WORD ";\toffset:" NUMBER ";\tsize:[1248];\tsigned:[01];\n)+\n){2}";
	char *copy = xasprintf("%.*s", (int)min_u64(text.left, MAX_FORMAT), text.at), *format = NULL;
	static regex_t regex;
	static bool compiled;
	regmatch_t match;

	compiled = compiled || !regcomp(&regex, pattern, REG_EXTENDED);
	if (compiled && !regexec(&regex, copy, 1, &match, 0))
		format = xasprintf("%.*sprint fmt: \"\"\n", (int)match.rm_eo, copy);
	free(copy);
	return format;
}

static bool find_field(struct tep_event *event, const char *name, struct raw_field *place)
{
	const struct tep_format_field *field = tep_find_any_field(event, name);

	if (field)
		*place = (struct raw_field){ field->offset, field->size };
	return field;
}

static bool read_layout(struct cursor text, const char *value, struct layout *layout)
{
	struct tep_handle *tep = tep_alloc();
	char *format = vetted_format(text);
	struct tep_event *event;
	bool found;

	found = tep && format && !tep_parse_format(tep, &event, format, strlen(format), "lock") &&
		find_field(event, "common_flags", &layout->context) &&
		find_field(event, "common_pid", &layout->pid) &&
		find_field(event, "lock_addr", &layout->lock) && find_field(event, value, &layout->value);
	if (found)
		layout->id = event->id;
	tep_free(tep);
	free(format);
	return found;
}

static bool read_format(struct cursor text, struct layout layouts[NR_TRACEPOINTS])
{
	for (enum tracepoint point = 0; point < NR_TRACEPOINTS; point++) {
		struct cursor rest = text, name;

		take(&rest, strlen("name: "));
		name = take(&rest, strlen(tracepoint_names[point]));
		if (take_as(char, &rest) == '\n' && !memcmp(name.at, tracepoint_names[point], name.left))
			return read_layout(text, point == CONTENTION_BEGIN ? "flags" : "ret",
					   &layouts[point]);
	}
	return true;
}

const char *tracing_read(struct cursor data, struct layout layouts[NR_TRACEPOINTS])
{
	struct cursor magic = take(&data, strlen(MAGIC));

	if (magic.overrun || memcmp(magic.at, MAGIC, magic.left))
		return "the tracing data does not begin as it should";
	/* The version, byte order, word size and page size, and then ftrace's own formats. */
	take_string(&data);
	take(&data, 6);
	for (int i = 0; i < 2; i++) {
		take_string(&data);
		take(&data, take_u64(&data));
	}
	for (uint32_t nr = take_u32(&data); nr && !data.overrun; nr--)
		take(&data, take_u64(&data));

	for (uint32_t nr_systems = take_u32(&data); nr_systems && !data.overrun; nr_systems--) {
		bool is_lock = !strcmp(take_string(&data), "lock");

		for (uint32_t nr = take_u32(&data); nr && !data.overrun; nr--) {
			struct cursor text = take(&data, take_u64(&data));

			if (is_lock && !read_format(text, layouts))
				return "the format of a lock event cannot be understood";
		}
	}
	return data.overrun ? "a size in the tracing data runs past its end" : NULL;
}

uint64_t raw_field_value(struct cursor *raw, struct raw_field field)
{
	struct cursor rest = *raw;
	uint64_t value;

	take(&rest, field.offset);
	value = field.size == 8 ? take_u64(&rest) : field.size == 4 ? take_u32(&rest) :
		field.size == 2 ? take_as(uint16_t, &rest) : take_as(uint8_t, &rest);
	raw->overrun |= rest.overrun;
	return value;
}
