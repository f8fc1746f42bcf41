// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "util/units.h"

#define UNIX_DIGITS	10	/* since 2001; as seconds ago, over 31 years */
#define LEAP_YEAR	100	/* 2000, as in struct tm */

/* Returns the rest of @text after HH:MM[:SS[.F]], or NULL. */
static const char *take_clock(const char *text, uint64_t *ns)
{
	struct tm tm = {};

	text = strptime(text, "%H:%M", &tm);
	if (text && *text == ':') {
		text = strptime(text, ":%S", &tm);
		if (text)
			*ns = take_fraction(&text);
	}
	*ns += tm.tm_hour * NSEC_PER_HOUR + tm.tm_min * NSEC_PER_MINUTE + tm.tm_sec * NSEC_PER_SEC;
	return text;
}

/* As strptime(), for a day that its month has. */
static const char *take_date(const char *text, const char *format, struct tm *tm)
{
	struct tm check;

	*tm = (struct tm){ .tm_year = LEAP_YEAR };
	text = strptime(text, format, tm);
	check = *tm;
	timegm(&check);
	return check.tm_mday == tm->tm_mday ? text : NULL;
}

/* Returns the rest of @text after a day, and sets the kind; or NULL. */
static const char *take_day(const char *text, struct moment *moment, struct tm *tm)
{
	static const char *const near_days[] = { "yesterday", "today", "tomorrow" };
	const char *rest;

	for (int i = 0; i < (int)ARRAY_SIZE(near_days); i++) {
		if (!strncasecmp(text, near_days[i], strlen(near_days[i]))) {
			moment->kind = MOMENT_NEAR_DAY;
			moment->day = i - 1;
			return text + strlen(near_days[i]);
		}
	}
	text = strptime(text, "%a ", tm) ?: text;
	moment->kind = MOMENT_WALL;
	rest = take_date(text, "%Y-%m-%d", tm);
	if (rest)
		return rest;
	moment->kind = MOMENT_DAY_OF_YEAR;
	rest = take_date(text, "%b %d", tm) ?: take_date(text, "%m-%d", tm);
	moment->month = tm->tm_mon;
	moment->day = tm->tm_mday;
	return rest;
}

/* The moment's time of day on the day @tm, in seconds. */
static bool on_day(const struct moment *moment, struct tm tm, time_t *seconds)
{
	tm.tm_hour = moment->ns / NSEC_PER_HOUR;
	tm.tm_min = moment->ns % NSEC_PER_HOUR / NSEC_PER_MINUTE;
	tm.tm_sec = moment->ns % NSEC_PER_MINUTE / NSEC_PER_SEC;
	return zone_mktime(moment->zone, tm, seconds);
}

static struct tm day_of(uint64_t wall)
{
	time_t seconds = wall / NSEC_PER_SEC;
	struct tm tm;

	return *gmtime_r(&seconds, &tm);
}

/* A day, a time of day or both, and then maybe a zone. */
static enum moment_error parse_calendar(const char *text, struct moment *moment)
{
	struct tm tm = {};
	const char *rest = take_day(text, moment, &tm);
	time_t seconds;

	if (!rest) {
		moment->kind = MOMENT_TIME_OF_DAY;
		rest = take_clock(text, &moment->ns);
	} else if ((*rest == ' ' || *rest == 'T') && isdigit(rest[1 + strspn(rest + 1, " ")] & 0xff)) {
		rest = take_clock(rest + 1, &moment->ns);
	}
	/* The end of "09:00-10:00" or "12-27-2025" is no offset. */
	if (!rest || !strchr(moment->kind == MOMENT_WALL ? " Z+-" : " Z+", *rest))
		return MOMENT_BAD_FORM;
	snprintf(moment->zone, sizeof(moment->zone), "%s", rest + strspn(rest, " "));
	if (!on_day(moment, moment->kind == MOMENT_WALL ? tm : day_of(clock_ns(CLOCK_REALTIME)),
		    &seconds))
		return isalpha(*moment->zone & 0xff) ? MOMENT_BAD_ZONE : MOMENT_BAD_FORM;
	if (moment->kind != MOMENT_WALL)
		return MOMENT_OK;
	moment->ns = seconds * NSEC_PER_SEC + moment->ns % NSEC_PER_SEC;
	return (uint64_t)seconds < INT64_MAX / NSEC_PER_SEC ? MOMENT_OK : MOMENT_BAD_FORM;
}

/* Digits that nobody means as seconds ago: 20261227[-092512], or Unix time in s, ms, us or ns. */
static bool parse_digits(const char *text, uint64_t *wall)
{
	static const char *const formats[] = { "%Y%m%d", "%Y%m%d-%H%M%S", "%Y%m%d%H%M%S" };
	size_t digits = strspn(text, DIGITS);
	time_t seconds;
	struct tm tm;

	for (size_t i = 0; (digits == 8 || digits == 14) && i < ARRAY_SIZE(formats); i++) {
		const char *rest = take_date(text, formats[i], &tm);

		if (rest && !*rest && !strncmp(text, "20", 2) && zone_mktime("", tm, &seconds)) {
			*wall = seconds * NSEC_PER_SEC;
			return true;
		}
	}
	if (digits == UNIX_DIGITS)
		return !text[strspn(text, DIGITS ".")] && parse_duration(text, wall);
	if (digits < UNIX_DIGITS || digits > UNIX_DIGITS + 9 || (digits - UNIX_DIGITS) % 3 ||
	    !parse_number(text, 10, wall))
		return false;
	for (; digits < UNIX_DIGITS + 9; digits++)
		*wall *= 10;
	return *wall < INT64_MAX;
}

/* Whether @text is a duration followed by @word. */
static bool parse_distance(const char *text, const char *word, uint64_t *ns)
{
	int length = sub_sat(strlen(text), strlen(word));
	char duration[128];

	return !strcasecmp(text + length, word) &&
	       snprintf(duration, sizeof(duration), "%.*s", length, text) < (int)sizeof(duration) &&
	       parse_duration(duration, ns);
}

enum moment_error parse_moment(const char *text, struct moment *moment)
{
	uint64_t ns = 0;

	*moment = (struct moment){};
	if (*text == '@' ? parse_duration(text + 1, &ns) : parse_digits(text, &ns))
		moment->kind = MOMENT_WALL;
	else if (!strcasecmp(text, "now") || parse_duration(text + (*text == '-'), &ns) ||
		 parse_distance(text, " ago", &ns))
		moment->kind = MOMENT_AGO;
	else if (*text == '+' ? parse_duration(text + 1, &ns) : parse_distance(text, " left", &ns))
		moment->kind = MOMENT_AHEAD;
	else
		return parse_calendar(text, moment);
	moment->ns = ns;
	return MOMENT_OK;
}

/* The moment's time of day, @days after the day @tm. */
static uint64_t wall_on(const struct moment *moment, struct tm tm, int days)
{
	time_t seconds;

	tm.tm_mday += days;
	if (!on_day(moment, tm, &seconds) || seconds < 0)
		return 0;
	return seconds * NSEC_PER_SEC + moment->ns % NSEC_PER_SEC;
}

/* The day on which the moment's time of day last came, up to @wall. */
static struct tm last_day(const struct moment *moment, uint64_t wall)
{
	struct tm tm = day_of(wall);

	/* No zone is more than a day ahead of UTC. */
	tm.tm_mday++;
	while (wall_on(moment, tm, 0) > wall)
		tm.tm_mday--;
	return tm;
}

uint64_t moment_resolve(const struct moment *moment, uint64_t now, uint64_t after)
{
	struct moment midnight = *moment;
	struct tm tm = day_of(now + NSEC_PER_DAY);

	switch (moment->kind) {
	case MOMENT_AGO:
		return sub_sat(now, moment->ns);
	case MOMENT_AHEAD:
		return add_sat(now, moment->ns);
	case MOMENT_TIME_OF_DAY:
		return wall_on(moment, last_day(moment, after ?: now), !!after);
	case MOMENT_NEAR_DAY:
		midnight.ns = 0;
		return wall_on(moment, last_day(&midnight, now), moment->day);
	case MOMENT_DAY_OF_YEAR:
		if (moment->month > tm.tm_mon ||
		    (moment->month == tm.tm_mon && moment->day > tm.tm_mday))
			tm.tm_year--;
		tm.tm_mon = moment->month;
		tm.tm_mday = moment->day;
		return wall_on(moment, tm, 0);
	default:
		return moment->ns;
	}
}
