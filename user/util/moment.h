/* SPDX-License-Identifier: GPL-2.0 */
/* Points in time, as journalctl reads them and as we print them. */
#ifndef LOCKMOD_MOMENT_H
#define LOCKMOD_MOMENT_H

#include <stdbool.h>
#include <time.h>

#include "util/units.h"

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

/* Whether it is a distance from now, which a step of the wall clock does not change. */
static inline bool moment_is_relative(const struct moment *moment)
{
	return moment->kind == MOMENT_AGO || moment->kind == MOMENT_AHEAD;
}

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
