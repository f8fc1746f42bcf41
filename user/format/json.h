/* SPDX-License-Identifier: GPL-2.0 */
/* The parts that JSON documents of several kinds have. */
#ifndef LOCKMOD_JSON_H
#define LOCKMOD_JSON_H

#include "format/format.h"
#include "prose/table.h"
#include "util/json_writer.h"

/* With "sources", unless @coverage is NULL. */
struct json_writer json_begin(struct printer *printer, const char *kind,
			      const struct coverage *coverage);
void json_end(struct json_writer *json);

void json_sources(struct json_writer *json, const struct coverage *coverage);

/* "span" and "scope" */
void json_extent(struct json_writer *json, const struct report *report);

/* "side", "by" and "sort" */
void json_view(struct json_writer *json, const struct view *view);

/* "folded", "unattributed", "undecided", "counters" and "notes" */
void json_caveats(struct json_writer *json, const struct report *report, const struct notes *notes);

/* "incomplete", "left_out", "inferred", "chains" and "sampled_chains" */
void json_open_waits(struct json_writer *json, const struct chains *chains);
/* The first @nr crowds of blocked tasks. */
void json_blocked(struct json_writer *json, const struct chains *chains, size_t nr);
void json_wait(struct json_writer *json, const char *name, const struct kept_wait *kept);

void json_contention(struct printer *printer, const struct report *report);
void json_waiters(struct printer *printer, const struct coverage *coverage,
		  const struct chains *chains);
void json_stalls(struct printer *printer, const struct coverage *coverage,
		 const struct wait_list *stalls);
void json_event(struct printer *printer, const struct kept_wait *wait);
void json_why(struct printer *printer, const struct why *why);
void json_cause(struct json_writer *json, const struct why *why, const struct cause *cause);
void json_incident(struct printer *printer, const struct incident_event *event);

#endif
