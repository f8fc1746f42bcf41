// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "util/units.h"

/* Largest first. Each is printed by its first name; the others are those of systemd.time(7). */
static const struct unit {
	const char *names[5];
	uint64_t ns;
} units[] = {
	{ { "y", "year", "years" }, 8766 * NSEC_PER_HOUR },
	{ { "M", "month", "months" }, 8766 * NSEC_PER_HOUR / 12 },
	{ { "w", "week", "weeks" }, 7 * NSEC_PER_DAY },
	{ { "d", "day", "days" }, NSEC_PER_DAY },
	{ { "h", "hr", "hrs", "hour", "hours" }, NSEC_PER_HOUR },
	{ { "m", "min", "mins", "minute", "minutes" }, NSEC_PER_MINUTE },
	{ { "s", "sec", "secs", "second", "seconds" }, NSEC_PER_SEC },
	{ { "ms", "msec" }, NSEC_PER_MSEC },
	{ { "us", "usec", "\u00b5s", "\u03bcs" }, NSEC_PER_USEC },
	{ { "ns", "nsec" }, 1 },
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

uint64_t take_fraction(const char **text)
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

/* Returns 0 if the word at *@text is no unit. */
static uint64_t take_unit(const char **text)
{
	const char *word = *text + strspn(*text, " ");
	size_t length = strcspn(word, DIGITS ". ");

	*text = word + length;
	for (const struct unit *unit = units; unit < units + ARRAY_SIZE(units); unit++)
		for (size_t i = 0; i < ARRAY_SIZE(unit->names) && unit->names[i]; i++)
			if (strlen(unit->names[i]) == length && !memcmp(unit->names[i], word, length))
				return unit->ns;
	return 0;
}

bool parse_duration(const char *text, uint64_t *ns)
{
	const char *at = text;

	*ns = 0;
	do {
		const char *rest = at + strspn(at, DIGITS);
		uint64_t whole = strtoull(at, NULL, 10), fraction = take_fraction(&rest), unit;

		if (rest == at)
			return false;
		unit = at == text && !*rest ? NSEC_PER_SEC : take_unit(&rest);
		/* The limit leaves room to add the duration to a time. */
		if (!unit || whole >= (INT64_MAX - *ns) / unit)
			return false;
		*ns += whole * unit + (unit < NSEC_PER_SEC ? fraction * unit / NSEC_PER_SEC :
							     fraction * (unit / NSEC_PER_SEC));
		at = rest + strspn(rest, " ");
	} while (*at);
	return true;
}

bool parse_size(const char *text, uint64_t *bytes)
{
	static const char letters[] = "KMGT";
	const char *rest = text + strspn(text, DIGITS), *letter;
	uint64_t whole = strtoull(text, NULL, 10), fraction = take_fraction(&rest), unit = 1;

	if (rest == text)
		return false;
	rest += strspn(rest, " ");
	letter = *rest ? strchr(letters, toupper((unsigned char)*rest)) : NULL;
	if (letter) {
		unit <<= 10 * (letter - letters + 1);
		rest += rest[1] == 'i' ? 2 : 1;
	}
	if ((*rest && strcasecmp(rest, "B")) || whole >= INT64_MAX / unit)
		return false;
	*bytes = whole * unit + (uint64_t)((double)fraction / NSEC_PER_SEC * unit);
	return true;
}

/* Pads the number to @digits and the unit to @letters. */
static const char *in_largest_unit(struct arena *arena, uint64_t ns, int digits, int letters)
{
	/* Single precision, so that the last digit is the one that perf prints. */
	for (size_t i = 0; units[i].ns > 1; i++)
		if (ns >= units[i].ns && units[i].ns <= NSEC_PER_HOUR)
			return arena_printf(arena, "%*.2f %-*s", digits, ns / (float)units[i].ns,
					    letters, units[i].names[0]);
	return arena_printf(arena, "%*" PRIu64 " ns", digits, ns);
}

const char *duration_cell(struct arena *arena, uint64_t ns)
{
	return in_largest_unit(arena, ns, 9, 2);
}

const char *duration_text(struct arena *arena, uint64_t ns)
{
	/* In a sentence, perf's "1.06 m" would read as metres, or as a minute and six seconds. */
	if (ns < NSEC_PER_MINUTE || ns >= NSEC_PER_HOUR)
		return in_largest_unit(arena, ns, 0, 0);
	if (ns < 2 * NSEC_PER_MINUTE)
		return arena_printf(arena, "%.2f s", ns / (double)NSEC_PER_SEC);
	return arena_printf(arena, "%.1f min", ns / (double)NSEC_PER_MINUTE);
}

const char *wall_format(struct arena *arena, uint64_t wall, const char *format,
			struct tm *(*convert)(const time_t *seconds, struct tm *tm))
{
	time_t seconds = wall / NSEC_PER_SEC;
	char text[96] = "";
	struct tm tm;

	if (convert(&seconds, &tm))
		strftime(text, sizeof(text), format, &tm);
	return arena_strdup(arena, text);
}

const char *wall_text(struct arena *arena, uint64_t wall)
{
	int ms = wall / NSEC_PER_MSEC % 1000;

	return wall_format(arena, wall, arena_printf(arena, "%%F %%T.%03d %%Z", ms), localtime_r);
}

const char *wall_rfc3339(struct arena *arena, uint64_t wall)
{
	return arena_printf(arena, "%s.%09" PRIu64 "Z", wall_format(arena, wall, "%FT%T", gmtime_r),
			    wall % NSEC_PER_SEC);
}

const char *count_text(struct arena *arena, uint64_t count, const char *noun)
{
	return arena_printf(arena, "%" PRIu64 " %s%s", count, noun, count == 1 ? "" : "s");
}
