/* SPDX-License-Identifier: GPL-2.0 */
/* Numbers, durations and times, as people type and read them. */
#ifndef LOCKMOD_UNITS_H
#define LOCKMOD_UNITS_H

#include <stdbool.h>
#include <time.h>

#include "util/alloc.h"

#define NSEC_PER_MINUTE	(60 * NSEC_PER_SEC)
#define NSEC_PER_HOUR	(60 * NSEC_PER_MINUTE)
#define NSEC_PER_DAY	(24 * NSEC_PER_HOUR)

#define DIGITS "0123456789"

uint64_t clock_ns(clockid_t clock);

/* All of @text must be digits of @base, which is 10, or 16 with an optional 0x. */
bool parse_number(const char *text, int base, uint64_t *value);

/* Reads ".25", if it is there, as billionths. */
uint64_t take_fraction(const char **text);

/* "1.5s", "10 min", "1h30m", or a number of seconds. */
bool parse_duration(const char *text, uint64_t *ns);

/* "64M", "1.5 GiB" or "500kB", all in powers of 1024, or a number of bytes. */
bool parse_size(const char *text, uint64_t *bytes);

/* "1.55 ms"; and the same in 12 characters, as in perf's columns. */
const char *duration_text(struct arena *arena, uint64_t ns);
const char *duration_cell(struct arena *arena, uint64_t ns);

/* As strftime(). @convert is localtime_r() or gmtime_r(). */
const char *wall_format(struct arena *arena, uint64_t wall, const char *format,
			struct tm *(*convert)(const time_t *seconds, struct tm *tm));
/* Local time to the millisecond, with the zone. */
const char *wall_text(struct arena *arena, uint64_t wall);

/* UTC to the nanosecond, as in RFC 3339. */
const char *wall_rfc3339(struct arena *arena, uint64_t wall);

/* "1 task", "2 tasks" */
const char *count_text(struct arena *arena, uint64_t count, const char *noun);

#endif
