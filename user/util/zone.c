// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "util/units.h"

#define ZONEINFO	"/usr/share/zoneinfo/"
#define DAY		(24 * 3600)

/* Makes @zone the local one, and returns the one before, which the caller frees. */
static char *swap_zone(const char *zone)
{
	char *former = getenv("TZ") ? xstrdup(getenv("TZ")) : NULL;

	if (zone)
		setenv("TZ", zone, 1);
	else
		unsetenv("TZ");
	tzset();
	return former;
}

static void restore_zone(char *former)
{
	free(swap_zone(former));
	free(former);
}

/* The offset that the local zone calls @name, near @when or else in the other season. */
static bool local_offset(const char *name, time_t when, long *offset)
{
	static const int days[] = { 0, -1, 1, -182, 182 };
	struct tm tm;

	tzset();
	for (size_t i = 0; i < ARRAY_SIZE(days); i++) {
		time_t probe = when + days[i] * DAY;

		if (localtime_r(&probe, &tm) && !strcasecmp(tm.tm_zone, name)) {
			*offset = tm.tm_gmtoff;
			return true;
		}
	}
	return false;
}

static bool foreign_offset(const char *name, time_t when, long *offset)
{
	FILE *table = fopen(ZONEINFO "zone.tab", "re");
	bool found = false, agreed = true;
	char line[512], zone[64];

	if (!table)
		return false;
	while (agreed && fgets(line, sizeof(line), table)) {
		char *former;
		long its;

		if (*line == '#' || sscanf(line, "%*s %*s %63s", zone) != 1)
			continue;
		former = swap_zone(zone);
		if (local_offset(name, when, &its)) {
			agreed = !found || its == *offset;
			found = true;
			*offset = its;
		}
		restore_zone(former);
	}
	fclose(table);
	return found && agreed;
}

static bool find_offset(const char *name, time_t when, long *offset)
{
	struct tm tm = {};
	const char *rest = strptime(name, "%z", &tm);

	*offset = tm.tm_gmtoff;
	if (rest)
		return !*rest;
	return !strcasecmp(name, "UTC") || !strcasecmp(name, "GMT") ||
	       local_offset(name, when, offset) || foreign_offset(name, when, offset);
}

bool zone_mktime(const char *zone, struct tm tm, time_t *seconds)
{
	char path[128], *former;
	long offset;

	tm.tm_isdst = -1;
	if (!*zone) {
		*seconds = mktime(&tm);
		return true;
	}
	if (strchr(zone, '/')) {
		snprintf(path, sizeof(path), ZONEINFO "%s", zone);
		if (strchr(zone, '.') || access(path, R_OK))
			return false;
		former = swap_zone(zone);
		*seconds = mktime(&tm);
		restore_zone(former);
		return true;
	}
	*seconds = timegm(&tm);
	if (!find_offset(zone, *seconds, &offset))
		return false;
	*seconds -= offset;
	return true;
}
