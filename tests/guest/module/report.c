// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "report.h"

json_object *report(const char *arguments, ...)
{
	char formatted[256], *output;
	json_object *json;
	va_list args;

	va_start(args, arguments);
	vsnprintf(formatted, sizeof(formatted), arguments, args);
	va_end(args);
	output = shell("exec lockmod-read %s --format json", formatted);
	json = json_tokener_parse(output);
	if (!json)
		errx(1, "lockmod-read %s did not print JSON:\n%s", formatted, output);
	free(output);
	return json;
}

json_object *at(json_object *json, const char *path)
{
	json_object *found;

	if (json_pointer_get(json, path, &found))
		errx(1, "no %s in %.4000s", path, json_object_to_json_string(json));
	return found;
}

uint64_t number(json_object *json, const char *path)
{
	return json_object_get_uint64(at(json, path));
}

const char *text(json_object *json, const char *path)
{
	return json_object_get_string(at(json, path)) ?: "";
}

const char *text_if_any(json_object *json, const char *path)
{
	return json_pointer_get(json, path, NULL) ? "" : text(json, path);
}

size_t length(json_object *json, const char *path)
{
	return at(json, path) ? json_object_array_length(at(json, path)) : 0;
}

bool stack_has(json_object *json, const char *path, const char *function)
{
	json_object *frame;

	for_each_item(frame, json, path)
		if (!strcmp(text_if_any(frame, "/function"), function))
			return true;
	return false;
}

uint64_t sum_rows(json_object *json, const char *field, const char *path, const char *value)
{
	json_object *row;
	uint64_t sum = 0;

	for_each_item(row, json, "/rows")
		if (!strcmp(text_if_any(row, path), value))
			sum += number(row, field);
	return sum;
}

uint64_t sum_callers(json_object *json, const char *field, const char *function)
{
	return sum_rows(json, field, "/caller/function", function);
}

bool adds_up(json_object *json)
{
	return number(json, "/counters/seen") ==
	       number(json, "/total/contended") + number(json, "/counters/unmatched");
}
