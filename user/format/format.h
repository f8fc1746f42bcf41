/* SPDX-License-Identifier: GPL-2.0 */
/* The ways to print a result. */
#ifndef LOCKMOD_FORMAT_H
#define LOCKMOD_FORMAT_H

#include <stdio.h>

#include "report/report.h"
#include "util/msg.h"

struct printer {
	FILE *out;
	enum field_id fields[NR_FIELDS];
	size_t nr_fields;
	uint64_t entries;		/* the most to print; 0 leaves it to the format */
	uint64_t threshold;		/* the view's, to be shown */
	bool blocked;			/* -Y names blocked tasks */
	size_t nr_sleeps;		/* otherwise, the long sleeps that the stalls leave out */
	const char *separator;		/* for CSV */
	bool has_cell;			/* in the present line of CSV */
	bool quiet, verbose, histogram, source, colour;
	const struct overview *overview; /* of the same batches as a report whose view asks for one */
	size_t nr_printed;		/* results so far, for -I */
	struct arena scratch;		/* a format may reset it at any time */
};

enum format_trait {
	FORMAT_SINGLE	= BIT(0),	/* one result cannot follow another */
	FORMAT_BINARY	= BIT(1),
	FORMAT_NO_NOTES	= BIT(2),	/* it has no place for them */
	FORMAT_COUNTERS	= BIT(3),	/* its figures may not fall from one run to the next */
	FORMAT_FOR_TOOLS = BIT(4),	/* its reader is a program, which will not show its notes */
};

struct cause;
struct incident_event;
struct why;

/* A format that cannot print some kind of result has NULL there. */
struct format {
	const char *name;
	/* LOCKMOD_READ_* bits that its contention report needs, beyond the usual ones. */
	uint32_t parts;
	unsigned int traits;
	/* If set, adds to the user's view what its contention report needs. */
	void (*shape)(struct view *view);
	void (*contention)(struct printer *printer, const struct report *report);
	void (*waiters)(struct printer *printer, const struct coverage *coverage,
			const struct chains *chains);
	void (*stalls)(struct printer *printer, const struct coverage *coverage,
		       const struct wait_list *stalls);
	/* One wait of stalls --follow. */
	void (*event)(struct printer *printer, const struct kept_wait *wait);
	void (*why)(struct printer *printer, const struct why *why);
	/* One event of why --follow. */
	void (*incident)(struct printer *printer, const struct incident_event *event);
};

extern const struct format text_format, csv_format, json_format;
extern const struct format html_format, folded_format, pprof_format, prometheus_format;

/* Ends with NULL. */
extern const struct format *const formats[];

/* Does nothing if @field is there already. */
void printer_add_field(struct printer *printer, enum field_id field);

/* Sends @sentence, which may be NULL, to stderr. For a result that has no place for it. */
static inline void printer_note(const char *sentence)
{
	if (sentence)
		note("%s", sentence);
}

static inline size_t printer_limit(const struct printer *printer, size_t nr)
{
	return min_u64(nr, printer->entries ?: SIZE_MAX);
}

/* The groups of a report as the paths of a flame graph. */

/* From the root: the view's other keys, the functions, and last the type in brackets. */
struct flame_path {
	const uint32_t *names;		/* indexes into the flame's */
	size_t nr;
	uint64_t count, time;
};

/* Groups that differ only in their offsets share a path. */
struct flame {
	const char **names;		/* raw bytes */
	size_t nr_names;
	struct flame_path **paths;
	size_t nr_paths;

	/* Private. */
	struct map by_name, by_path;
};

/* Takes the first @nr groups of @report, whose view has KEY_STACK. */
void flame_build(struct flame *flame, const struct report *report, size_t nr);
void flame_free(struct flame *flame);

/* Makes @view one that a flame graph or a profile can be drawn from. */
void flame_shape(struct view *view);

#endif
