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

/* Points in time, as journalctl reads them and as we print them. */
enum moment_kind {
	MOMENT_NONE,
	MOMENT_AGO,
	MOMENT_AHEAD,
	MOMENT_TIME_OF_DAY,
	MOMENT_NEAR_DAY,	/* "yesterday" */
	MOMENT_DAY_OF_YEAR,	/* "Dec 27" */
	MOMENT_WALL,
};

/* All but a MOMENT_WALL depend on when "now" is. */
struct moment {
	enum moment_kind kind;
	uint64_t ns;		/* a distance from now, a time of day, or wall time */
	int month, day;		/* as in struct tm; for a near day, day counts from today */
	char zone[48];		/* see zone_mktime() */
};

enum moment_error {
	MOMENT_OK,
	MOMENT_BAD_FORM,
	MOMENT_BAD_ZONE,
};

enum moment_error parse_moment(const char *text, struct moment *moment);

/* The distances from now, which a step of the wall clock does not change. */
#define MOMENTS_RELATIVE (BIT(MOMENT_AGO) | BIT(MOMENT_AHEAD))

/*
 * Returns wall time. A time of day is its first occurrence after @after or, if that
 * is 0, its last one up to @now. A day of the year is its last one up to tomorrow.
 */
uint64_t moment_resolve(const struct moment *moment, uint64_t now, uint64_t after);

/* Time zones, by the names that people and programs give them. */

/*
 * Converts @tm, a date and time in @zone. That is empty for the local one, or Z, UTC, an
 * offset, Europe/Berlin or CEST. An abbreviation is that of the local zone if it has it,
 * and otherwise must mean one offset wherever it is used.
 */
bool zone_mktime(const char *zone, struct tm tm, time_t *seconds);

#endif
