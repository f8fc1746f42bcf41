/* SPDX-License-Identifier: GPL-2.0 */
/* The parts that JSON documents of several kinds have. */
#ifndef LOCKMOD_JSON_H
#define LOCKMOD_JSON_H

#include "format/format.h"
#include "format/prose_table.h"
#include "util/json_writer.h"

struct document {
	struct json_writer json;
	struct arena *arena;
};

/* With "sources", unless @coverage is NULL. */
struct document json_begin(struct printer *printer, const char *kind,
			   const struct coverage *coverage);
void json_end(struct document *doc);

void json_sources(struct document *doc, const struct coverage *coverage);
void json_time(struct document *doc, const char *name, uint64_t wall);

/* "span" and "scope" */
void json_extent(struct document *doc, const struct report *report);

/* "side", "by" and "sort" */
void json_view(struct document *doc, const struct view *view);

/* "folded", "unattributed", "undecided", "counters" and "notes" */
void json_caveats(struct document *doc, const struct report *report, const struct notes *notes);

/* "incomplete", "left_out", "inferred", "chains" and "sampled_chains" */
void json_open_waits(struct document *doc, const struct open_waits *open);
void json_wait(struct document *doc, const char *name, const struct kept_wait *kept, bool ended);

void json_contention(struct printer *printer, const struct report *report);
void json_waiters(struct printer *printer, const struct coverage *coverage,
		  const struct chains *chains);
void json_stalls(struct printer *printer, const struct coverage *coverage,
		 const struct wait_list *stalls);
void json_event(struct printer *printer, const struct kept_wait *wait, bool ended);

#endif
