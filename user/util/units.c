// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "util/units.h"

#define NSEC_PER_MINUTE	(60 * NSEC_PER_SEC)
#define NSEC_PER_HOUR	(60 * NSEC_PER_MINUTE)

/* Largest first. Days are only read. */
static const struct {
	const char *name;
	uint64_t ns;
} units[] = {
	{ "d", 24 * NSEC_PER_HOUR }, { "h", NSEC_PER_HOUR }, { "m", NSEC_PER_MINUTE },
	{ "s", NSEC_PER_SEC }, { "ms", NSEC_PER_MSEC }, { "us", NSEC_PER_USEC }, { "ns", 1 },
};

uint64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

bool parse_number(const char *text, int base, uint64_t *value)
{
	char *end;

	if (!isxdigit((unsigned char)*text))
		return false;
	errno = 0;
	*value = strtoull(text, &end, base);
	return !errno && !*end;
}

/* Reads ".25", if it is there, as billionths. */
static uint64_t take_fraction(const char **text)
{
	uint64_t value = 0, weight = NSEC_PER_SEC;

	if (**text != '.' || !isdigit((unsigned char)(*text)[1]))
		return 0;
	while (isdigit((unsigned char)*++*text)) {
		weight /= 10;
		value += weight * (**text - '0');
	}
	return value;
}

bool parse_duration(const char *text, uint64_t *ns)
{
	const char *rest = text + strspn(text, "0123456789");
	uint64_t whole, fraction = take_fraction(&rest);

	errno = 0;
	whole = strtoull(text, NULL, 10);
	if (rest == text || errno)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		uint64_t unit = units[i].ns;

		if (strcmp(*rest ? rest : "s", units[i].name))
			continue;
		/* The limit leaves room to add the duration to a time. */
		if (whole >= INT64_MAX / unit)
			return false;
		*ns = whole * unit + (unit < NSEC_PER_SEC ? fraction * unit / NSEC_PER_SEC :
							    fraction * (unit / NSEC_PER_SEC));
		return true;
	}
	return false;
}

/* Returns the rest of @text after HH:MM[:SS[.F]], or NULL. */
static const char *take_clock(const char *text, struct tm *tm, uint64_t *fraction)
{
	text = strptime(text, "%H:%M", tm);
	if (!text || *text != ':')
		return text;
	text = strptime(text, ":%S", tm);
	if (text)
		*fraction = take_fraction(&text);
	return text;
}

static bool parse_date(const char *text, uint64_t *wall)
{
	struct tm tm = { .tm_isdst = -1 }, check;
	uint64_t fraction = 0;
	time_t seconds;

	text = strptime(text, "%Y-%m-%d", &tm);
	check = tm;
	timegm(&check);
	if (check.tm_mday != tm.tm_mday)
		return false;
	if (text && (*text == ' ' || *text == 'T'))
		text = take_clock(text + 1, &tm, &fraction);
	if (!text)
		return false;
	if (*text) {
		text = strptime(text, "%z", &tm);
		if (!text || *text)
			return false;
		seconds = -tm.tm_gmtoff;
		seconds += timegm(&tm);
	} else {
		seconds = mktime(&tm);
	}
	*wall = seconds * NSEC_PER_SEC + fraction;
	return (uint64_t)seconds < INT64_MAX / NSEC_PER_SEC;
}

bool parse_moment(const char *text, struct moment *moment)
{
	uint64_t fraction = 0;
	struct tm tm = {};
	const char *rest = take_clock(text, &tm, &fraction);

	if (rest && !*rest) {
		moment->kind = MOMENT_TIME_OF_DAY;
		moment->ns = tm.tm_hour * NSEC_PER_HOUR + tm.tm_min * NSEC_PER_MINUTE +
			     tm.tm_sec * NSEC_PER_SEC + fraction;
		return true;
	}
	moment->kind = MOMENT_AGO;
	if (parse_duration(text, &moment->ns))
		return true;
	moment->kind = MOMENT_WALL;
	return *text == '@' ? parse_duration(text + 1, &moment->ns) : parse_date(text, &moment->ns);
}

/* The time of day @ns, @days after the day of @wall. */
static uint64_t on_day(uint64_t wall, int days, uint64_t ns)
{
	time_t seconds = wall / NSEC_PER_SEC;
	struct tm tm;

	localtime_r(&seconds, &tm);
	tm.tm_mday += days;
	tm.tm_hour = ns / NSEC_PER_HOUR;
	tm.tm_min = ns % NSEC_PER_HOUR / NSEC_PER_MINUTE;
	tm.tm_sec = 0;
	tm.tm_isdst = -1;
	seconds = mktime(&tm);
	return seconds < 0 ? 0 : seconds * NSEC_PER_SEC + ns % NSEC_PER_MINUTE;
}

uint64_t moment_resolve(const struct moment *moment, uint64_t now, uint64_t after)
{
	uint64_t wall;

	if (moment->kind == MOMENT_AGO)
		return sub_sat(now, moment->ns);
	if (moment->kind != MOMENT_TIME_OF_DAY)
		return moment->ns;
	wall = on_day(after ?: now, 0, moment->ns);
	if (after)
		return wall > after ? wall : on_day(after, 1, moment->ns);
	return wall <= now ? wall : on_day(now, -1, moment->ns);
}

const char *duration_text(struct arena *arena, uint64_t ns, bool aligned)
{
	int digits = aligned ? 9 : 0, letters = aligned ? 2 : 0;

	/* Single precision, so that the last digit is the one that perf prints. */
	for (size_t i = 1; units[i].ns > 1; i++)
		if (ns >= units[i].ns)
			return arena_printf(arena, "%*.2f %-*s", digits, ns / (float)units[i].ns,
					    letters, units[i].name);
	return arena_printf(arena, "%*" PRIu64 " ns", digits, ns);
}

const char *wall_text(struct arena *arena, uint64_t wall)
{
	time_t seconds = wall / NSEC_PER_SEC;
	char date[32];
	struct tm tm;

	strftime(date, sizeof(date), "%F %T", localtime_r(&seconds, &tm));
	return arena_printf(arena, "%s.%03" PRIu64 " %s", date, wall / NSEC_PER_MSEC % 1000,
			    tm.tm_zone);
}

const char *wall_rfc3339(struct arena *arena, uint64_t wall)
{
	time_t seconds = wall / NSEC_PER_SEC;
	char date[32];
	struct tm tm;

	strftime(date, sizeof(date), "%FT%T", gmtime_r(&seconds, &tm));
	return arena_printf(arena, "%s.%09" PRIu64 "Z", date, wall % NSEC_PER_SEC);
}

const char *count_text(struct arena *arena, uint64_t count, const char *noun)
{
	return arena_printf(arena, "%" PRIu64 " %s%s", count, noun, count == 1 ? "" : "s");
}
