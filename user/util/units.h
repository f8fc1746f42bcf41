/* SPDX-License-Identifier: GPL-2.0 */
/* Numbers, durations and times of day, as people type and read them. */
#ifndef LOCKMOD_UNITS_H
#define LOCKMOD_UNITS_H

#include <stdbool.h>
#include <time.h>

#include "util/alloc.h"

uint64_t clock_ns(clockid_t clock);

/* All of @text must be digits of @base, which is 10, or 16 with an optional 0x. */
bool parse_number(const char *text, int base, uint64_t *value);

/* "1.5s": the units are ns, us, ms, s, m, h and d, and seconds without one. */
bool parse_duration(const char *text, uint64_t *ns);

/* A point in time, which may depend on when "now" is. */
struct moment {
	enum { MOMENT_NONE, MOMENT_AGO, MOMENT_TIME_OF_DAY, MOMENT_WALL } kind;
	uint64_t ns;
};

/* A duration, HH:MM[:SS], YYYY-MM-DD[ HH:MM[:SS][Z|+HH:MM]], or @ and Unix time. */
bool parse_moment(const char *text, struct moment *moment);

/*
 * Returns wall time. A time of day is its first occurrence after @after or, if
 * that is 0, its last one up to @now.
 */
uint64_t moment_resolve(const struct moment *moment, uint64_t now, uint64_t after);

/* "1.55 ms". With @aligned, 12 characters as in perf's columns. */
const char *duration_text(struct arena *arena, uint64_t ns, bool aligned);

/* Local time to the millisecond, with the zone. */
const char *wall_text(struct arena *arena, uint64_t wall);

/* UTC to the nanosecond, as in RFC 3339. */
const char *wall_rfc3339(struct arena *arena, uint64_t wall);

/* "1 task", "2 tasks" */
const char *count_text(struct arena *arena, uint64_t count, const char *noun);

#endif
