/* SPDX-License-Identifier: GPL-2.0 */
/* What the parts of the HTML format share. */
#ifndef LOCKMOD_HTML_H
#define LOCKMOD_HTML_H

#include "format/format.h"
#include "why/overview.h"
#include "why/verdict.h"

/* How many are listed. The Nth has the id "cause-N", "stall-N" or "sleep-N". */
#define USUAL_CAUSES 10
#define USUAL_STALLS 15
#define ended_noun(class) ((class) == WAIT_LOCK ? "stall" : "sleep")

/* The files in html/. */
extern const char html_template[], html_style[], html_script[];

struct page {
	FILE *out;
	struct arena *arena;
	const struct printer *printer;
	const struct report *report;	/* the user's own view */
	const struct overview *overview;
	const struct chains *chains;	/* the overview's */
	struct why why;
	struct map links;		/* the rows and entries that causes link to, numbered */
	struct map notes;		/* those that have been written */
};

static inline const struct report *page_part(const struct page *page, enum overview_part part)
{
	return &page->overview->parts[part];
}

/* How many entries of a list of @nr to show: -E, or else @usual. */
static inline size_t page_limit(const struct page *page, size_t nr, size_t usual)
{
	return min_u64(nr, page->printer->entries ?: usual);
}

/*
 * Writes @markup with each @ replaced by the next argument, a size_t, and each $ by the
 * next, a string of raw bytes, as text. That is safe between tags and inside a quoted
 * attribute, and is the only way in which a name reaches the page.
 */
void html_put(struct page *page, const char *markup, ...);

/* Whether a cause links to @entry, which is then shown however far down its list it is. */
static inline bool html_is_linked(const struct page *page, const void *entry)
{
	return map_get(&page->links, &entry, sizeof(entry));
}

/* Writes the target of such a link, if there is one. */
void html_anchor(struct page *page, const void *entry);

void html_not_shown(struct page *page, size_t shown, size_t nr, const char *noun);

/* Says so if @report rests on samples, or its lightest groups, each a @noun, were summed. */
void html_caveats(struct page *page, const struct report *report, const char *noun);

void html_stack(struct page *page, const struct stack *stack);

/* Each fills the slot of its name in html/page.html. */
void html_title(struct page *page);
void html_sources(struct page *page);
void html_verdict(struct page *page);
void html_summary(struct page *page);
void html_notes(struct page *page);
void html_timeline(struct page *page);
void html_tables(struct page *page);
void html_ended(struct page *page, int class);
void html_chains(struct page *page);

#endif
