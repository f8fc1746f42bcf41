/* SPDX-License-Identifier: GPL-2.0 */
/* Writes JSON as it goes, on one line. A @name is NULL inside an array and at the top. */
#ifndef LOCKMOD_JSON_WRITER_H
#define LOCKMOD_JSON_WRITER_H

#include <stdbool.h>
#include <stdio.h>

#include "util/alloc.h"

struct json_writer {
	FILE *out;			/* if any, takes the text as it grows, but for its end */
	struct arena *arena;		/* for the texts that its users make */
	struct buffer text;
};

/* Begins a member, whose value the caller adds to the result. */
struct buffer *jw_member(struct json_writer *json, const char *name);

/* The bracket is one of { and [, or of } and ]; or a quote, around what the caller has escaped. */
void jw_open(struct json_writer *json, const char *name, char bracket);
void jw_close(struct json_writer *json, char bracket);

void jw_bool(struct json_writer *json, const char *name, bool value);
void jw_number(struct json_writer *json, const char *name, uint64_t value);
void jw_number_or_null(struct json_writer *json, const char *name, bool present, uint64_t value);
void jw_real(struct json_writer *json, const char *name, double value, int digits);
#define jw_fraction(json, name, value) jw_real(json, name, value, 6)

/* NULL is null. */
void jw_string(struct json_writer *json, const char *name, const char *raw);

void jw_strings(struct json_writer *json, const char *name, const char *const *raw, size_t nr);
/* As a string, since it may not fit a double. 0 is null. */
void jw_hex(struct json_writer *json, const char *name, uint64_t value);

/* Opens an object if @present, and writes null otherwise. Returns @present. */
bool jw_object_or_null(struct json_writer *json, const char *name, bool present);

/* An array of @nr objects. The statement that follows writes the members of the one at @i. */
#define jw_for_each(json, name, i, nr) for (size_t i = 0; jw_next(json, name, i, nr); i++)
bool jw_next(struct json_writer *json, const char *name, size_t i, size_t nr);

#endif
