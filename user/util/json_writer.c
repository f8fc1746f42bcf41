// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>

#include "util/json_writer.h"
#include "util/escape.h"

static FILE *member(struct json_writer *json, const char *name)
{
	if (json->needs_comma)
		putc_unlocked(',', json->out);
	json->needs_comma = true;
	if (name) {
		putc_unlocked('"', json->out);
		fputs_unlocked(name, json->out);
		fputs_unlocked("\":", json->out);
	}
	return json->out;
}

void jw_open(struct json_writer *json, const char *name, char bracket)
{
	putc_unlocked(bracket, member(json, name));
	json->needs_comma = false;
}

void jw_close(struct json_writer *json, char bracket)
{
	putc_unlocked(bracket, json->out);
	json->needs_comma = true;
}

static void jw_null(struct json_writer *json, const char *name)
{
	fputs_unlocked("null", member(json, name));
}

void jw_bool(struct json_writer *json, const char *name, bool value)
{
	fputs_unlocked(value ? "true" : "false", member(json, name));
}

void jw_number(struct json_writer *json, const char *name, uint64_t value)
{
	fprintf(member(json, name), "%" PRIu64, value);
}

void jw_number_or_null(struct json_writer *json, const char *name, bool present, uint64_t value)
{
	if (present)
		jw_number(json, name, value);
	else
		jw_null(json, name);
}

void jw_fraction(struct json_writer *json, const char *name, double value)
{
	fprintf(member(json, name), "%.6g", value);
}

void jw_real(struct json_writer *json, const char *name, double value)
{
	fprintf(member(json, name), "%.15g", value);
}

void jw_string(struct json_writer *json, const char *name, const char *raw)
{
	if (raw)
		put_json_string(member(json, name), raw);
	else
		jw_null(json, name);
}

void jw_hex(struct json_writer *json, const char *name, uint64_t value)
{
	if (value)
		fprintf(member(json, name), "\"%#" PRIx64 "\"", value);
	else
		jw_null(json, name);
}

bool jw_object_or_null(struct json_writer *json, const char *name, bool present)
{
	if (present)
		jw_open(json, name, '{');
	else
		jw_null(json, name);
	return present;
}
