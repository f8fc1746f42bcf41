/* SPDX-License-Identifier: GPL-2.0 */
/* Time zones, by the names that people and programs give them. */
#ifndef LOCKMOD_ZONE_H
#define LOCKMOD_ZONE_H

#include <stdbool.h>
#include <time.h>

/*
 * Converts @tm, a date and time in @zone. That is empty for the local one, or Z, UTC, an
 * offset, Europe/Berlin or CEST. An abbreviation is that of the local zone if it has it,
 * and otherwise must mean one offset wherever it is used.
 */
bool zone_mktime(const char *zone, struct tm tm, time_t *seconds);

#endif
