// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <string.h>

#include "util/escape.h"
#include "util/json_writer.h"

#define FLUSH_SIZE 65536

struct buffer *jw_member(struct json_writer *json, const char *name)
{
	struct buffer *text = &json->text;

	if (text->len && !strchr("{[\n", text->data[text->len - 1]))
		buffer_putc(text, ',');
	if (name) {
		buffer_putc(text, '"');
		buffer_puts(text, name);
		buffer_puts(text, "\":");
	}
	return text;
}

void jw_open(struct json_writer *json, const char *name, char bracket)
{
	buffer_putc(jw_member(json, name), bracket);
}

void jw_close(struct json_writer *json, char bracket)
{
	if (json->out && json->text.len >= FLUSH_SIZE) {
		fwrite(json->text.data, 1, json->text.len, json->out);
		json->text.len = 0;
	}
	buffer_putc(&json->text, bracket);
}

static void jw_null(struct json_writer *json, const char *name)
{
	buffer_puts(jw_member(json, name), "null");
}

void jw_bool(struct json_writer *json, const char *name, bool value)
{
	buffer_puts(jw_member(json, name), value ? "true" : "false");
}

void jw_number(struct json_writer *json, const char *name, uint64_t value)
{
	buffer_put_number(jw_member(json, name), value, 10);
}

void jw_number_or_null(struct json_writer *json, const char *name, bool present, uint64_t value)
{
	if (present)
		jw_number(json, name, value);
	else
		jw_null(json, name);
}

void jw_real(struct json_writer *json, const char *name, double value, int digits)
{
	buffer_puts(jw_member(json, name), arena_printf(json->arena, "%.*g", digits, value));
}

/* Only invalid UTF-8 becomes \xNN; the rest is kept. */
static void put_json_string(struct buffer *out, const char *raw)
{
	buffer_putc(out, '"');
	while (*raw) {
		unsigned int code;
		size_t length = utf8_decode(raw, &code);
		char escape[8];

		if (!length)
			buffer_add(out, escape, sprintf(escape, "\\\\x%02x", (unsigned char)*raw));
		else if (utf8_is_control(code))
			buffer_add(out, escape, sprintf(escape, "\\u%04x", (uint16_t)code));
		else if (code == '"' || code == '\\')
			buffer_add(out, escape, sprintf(escape, "\\%c", code));
		else
			buffer_add(out, raw, length);
		raw += length ?: 1;
	}
	buffer_putc(out, '"');
}

void jw_string(struct json_writer *json, const char *name, const char *raw)
{
	if (raw)
		put_json_string(jw_member(json, name), raw);
	else
		jw_null(json, name);
}

void jw_strings(struct json_writer *json, const char *name, const char *const *raw, size_t nr)
{
	jw_open(json, name, '[');
	for (size_t i = 0; i < nr; i++)
		jw_string(json, NULL, raw[i]);
	jw_close(json, ']');
}

bool jw_next(struct json_writer *json, const char *name, size_t i, size_t nr)
{
	if (i)
		jw_close(json, '}');
	else
		jw_open(json, name, '[');
	if (i < nr)
		jw_open(json, NULL, '{');
	else
		jw_close(json, ']');
	return i < nr;
}

void jw_hex(struct json_writer *json, const char *name, uint64_t value)
{
	jw_string(json, name, value ? arena_printf(json->arena, "%#" PRIx64, value) : NULL);
}

bool jw_object_or_null(struct json_writer *json, const char *name, bool present)
{
	if (present)
		jw_open(json, name, '{');
	else
		jw_null(json, name);
	return present;
}
