/* SPDX-License-Identifier: GPL-2.0 */
/* The ways to print a result. */
#ifndef LOCKMOD_FORMAT_H
#define LOCKMOD_FORMAT_H

#include <stdio.h>

#include "report/chains.h"
#include "report/report.h"

struct printer {
	FILE *out;
	enum field fields[NR_FIELDS];
	size_t nr_fields;
	size_t entries;			/* the most to print; 0 leaves it to the format */
	const char *separator;		/* for CSV */
	bool quiet, verbose, histogram, source, colour;
	size_t nr_printed;		/* results so far, for -I */
	struct arena scratch;		/* a format may reset it at any time */
};

/* A format that cannot print some kind of result has NULL there. */
struct format {
	const char *name;
	/* LOCKMOD_READ_* bits that its contention report needs, beyond the usual ones. */
	uint32_t parts;
	void (*contention)(struct printer *printer, const struct report *report);
	void (*waiters)(struct printer *printer, const struct coverage *coverage,
			const struct chains *chains);
	void (*stalls)(struct printer *printer, const struct coverage *coverage,
		       const struct wait_list *stalls);
	/* One wait of stalls --follow. */
	void (*event)(struct printer *printer, const struct kept_wait *wait, bool ended);
};

extern const struct format text_format, csv_format, json_format;

/* Ends with NULL. */
extern const struct format *const formats[];

static inline size_t printer_limit(const struct printer *printer, size_t nr)
{
	return min_u64(nr, printer->entries ?: SIZE_MAX);
}

#endif
