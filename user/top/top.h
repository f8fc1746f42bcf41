/* SPDX-License-Identifier: GPL-2.0 */
/*
 * lockmod-read top. Keys and new intervals change this state; compose.c makes a page of
 * it, with table.c, detail.c and queues.c; and screen.c draws that.
 */
#ifndef LOCKMOD_TOP_H
#define LOCKMOD_TOP_H

#include <string.h>

#include "top/history.h"
#include "top/page.h"

#define SEARCH_SIZE	64
#define MAX_MESSAGES	8

#define TOP_KEYS \
	"  1 to 6, Tab   callers, locks, threads, cgroups, holders, open waits;\n" \
	"                or their letters: c l t g o w\n" \
	"  Up, Down      select a row; also j k, PgUp, PgDn, Home, End\n" \
	"  Enter         the row's histogram, stacks and holders; Esc goes back\n" \
	"  s             sort by the next column: wait, count, max, avg, p99\n" \
	"  /             only rows whose names hold a text; Esc clears it\n" \
	"  Space, p      pause, or go on; a live top collects meanwhile\n" \
	"  Left, Right   pause, and step through the intervals that are kept\n" \
	"  a             all the kept intervals together, or one again\n" \
	"  S             save them, unfiltered, as lockmod-DATE-TIME.data\n" \
	"  n             notes: the longest stall and sleep; what was lost or estimated\n" \
	"  ?, h          these keys\n" \
	"  q             quit\n"

enum tab { TAB_CALLER, TAB_LOCK, TAB_THREAD, TAB_CGROUP, TAB_HOLDER, TAB_WAITERS, NR_TABS };

enum mode { MODE_ROWS, MODE_DETAIL, MODE_NOTES, MODE_HELP };

/* What the user has chosen. */
struct choices {
	enum tab tab;
	enum field_id sort;
	char search[SEARCH_SIZE];
};

struct top {
	const struct view *base;	/* from the command line, for its filter and depth */
	struct history history;
	bool live, ended;

	struct choices choices;
	enum mode mode;
	bool paused, typing;
	bool wants_next;		/* a step forward awaits its interval */
	size_t cursor;			/* the selected row */
	size_t scroll;			/* the first line on the screen */
	struct page_line selected;	/* a copy, which outlasts the page */
	struct arena selected_arena;

	char *flash;			/* shown until the next key; or NULL */
	char *messages[MAX_MESSAGES];	/* the last notes of the source, oldest first */
	size_t nr_messages;

	/* Made by compose(). The strings are raw, and belong to the page. */
	bool stale;
	struct page page;
	const char *period, *summary, *footnote;
	bool alarm;
};

/* The view of @measure by @key, within the command line's filter. */
struct view table_view(const struct top *top, enum key key, enum lockmod_measure measure);

/* Whether the row named by this raw or safe text passes the user's search. */
static inline bool matches_search(const struct top *top, const char *names)
{
	return strcasestr(names, top->choices.search);
}

void compose(struct top *top, int width);

/* Makes the row at the cursor the selected one. */
void select_row(struct top *top);

/* The names of a group on one line, raw. */
const char *group_title(struct arena *arena, const struct view *view, const struct group *group);

void table_page(struct top *top, const struct report *report, uint64_t time);
void detail_page(struct top *top, const struct view *table);
void queues_page(struct top *top, const struct chains *chains);
void chain_page(struct top *top, const struct chains *chains);

/* Takes over the terminal, if it has not yet. */
void screen_draw(struct top *top);
size_t screen_body_height(const struct top *top);

/* Takes @text, which is on the heap, or NULL. */
void top_flash(struct top *top, char *text);

/* Returns false if the key asks to quit. */
bool handle_key(struct top *top, int key);

#endif
