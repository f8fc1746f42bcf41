/* SPDX-License-Identifier: GPL-2.0 */
/* What lockmod-read says, as JSON. Paths are JSON pointers, such as "/rows/0/type". */
#ifndef REPORT_H
#define REPORT_H

#include <json-c/json.h>

#include "guest.h"

PRINTF(1, 2) struct json_object *report(const char *arguments, ...);

/* These end the test if there is nothing at @path. A null is 0, "" or empty. */
json_object *at(json_object *json, const char *path);
uint64_t number(json_object *json, const char *path);
const char *text(json_object *json, const char *path);
size_t length(json_object *json, const char *path);

/* As text(), but "" if there is nothing at @path. */
const char *text_if_any(json_object *json, const char *path);

/* A running task may be seen in anything that @function calls, so it need not be the leaf. */
bool stack_has(json_object *json, const char *path, const char *function);

/* The sum of @field over the rows whose @path is @value. */
uint64_t sum_rows(json_object *json, const char *field, const char *path, const char *value);
uint64_t sum_callers(json_object *json, const char *field, const char *function);

/* Whether every wait that the probes saw end is in the report, or counted as lost. */
bool adds_up(json_object *json);

#define for_each_item(item, json, path) \
	for (size_t i_ = 0; (item = json_object_array_get_idx(at(json, path), i_)); i_++)

#endif
