// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "perf/header.h"

#define MAGIC		"\027\010\104tracing"
#define MAX_FORMAT	4096

const char *const tracepoint_names[NR_TRACEPOINTS] = { "contention_begin", "contention_end" };

/* A field's line is "field:int common_pid; offset:4; size:4; signed:1;". @key is " common_pid;". */
static bool find_field(const char *format, const char *key, struct raw_field *field)
{
	const char *at = strstr(format, key);

	return at && sscanf(at + strlen(key), " offset:%5u; size:%5u", &field->offset, &field->size) == 2 &&
	       field->size <= sizeof(uint64_t) && __builtin_popcount(field->size) == 1;
}

/* Ignores the formats of other events. */
static bool read_format(struct cursor text, struct layout layouts[NR_TRACEPOINTS])
{
	char format[MAX_FORMAT], name[32];
	unsigned int id;

	snprintf(format, sizeof(format), "%.*s", (int)min_u64(text.left, sizeof(format) - 1), text.at);
	if (sscanf(format, "name: %31s ID: %9u", name, &id) != 2)
		return false;
	for (enum tracepoint point = 0; point < NR_TRACEPOINTS; point++) {
		struct layout *layout = &layouts[point];

		if (strcmp(name, tracepoint_names[point]))
			continue;
		layout->id = id;
		return find_field(format, " common_flags;", &layout->context) &&
		       find_field(format, " common_pid;", &layout->pid) &&
		       find_field(format, " lock_addr;", &layout->lock) &&
		       find_field(format, point == CONTENTION_BEGIN ? " flags;" : " ret;", &layout->value);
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
