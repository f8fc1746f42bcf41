/* SPDX-License-Identifier: GPL-2.0 */
/* The parts that JSON documents of several kinds have. */
#ifndef LOCKMOD_JSON_H
#define LOCKMOD_JSON_H

#include "format/format.h"
#include "format/json_writer.h"
#include "format/prose.h"

struct document {
	struct json_writer json;
	struct arena *arena;
};

/* With "sources", unless @coverage is NULL. */
struct document json_begin(struct printer *printer, const char *kind,
			   const struct coverage *coverage);
void json_end(struct document *doc);

void json_sources(struct document *doc, const struct coverage *coverage);

/* "span" and "scope" */
void json_extent(struct document *doc, const struct report *report);

/* "side", "by" and "sort" */
void json_view(struct document *doc, const struct view *view);

/* "folded", "unattributed", "undecided", "counters" and "notes" */
void json_caveats(struct document *doc, const struct report *report, const struct notes *notes);

#endif
