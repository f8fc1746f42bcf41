/* SPDX-License-Identifier: GPL-2.0 */
/*
 * lockmod-read top. Keys and new intervals change this state; compose.c makes a page of
 * it, with table.c, detail.c and queues.c; and screen.c draws that.
 */
#ifndef LOCKMOD_TOP_H
#define LOCKMOD_TOP_H

#include <string.h>

#include "format/format.h"
#include "report/range.h"
#include "report/report.h"

/*
 * The batches of the latest intervals, within a budget. Keeping batches and not reports
 * lets any view be asked of a past interval, and lets them be saved as a capture.
 */
#define MAX_PERIODS 600

/* One interval. */
struct period {
	struct period *older, *newer;
	uint64_t number;		/* from 1 */
	struct batch *batches;
	size_t nr;
	struct batch_store store;
};

/* Begins as all zeroes but for the first two members. */
struct history {
	struct intervals intervals;
	size_t budget;			/* bytes; the shown and the newest period may exceed it */
	struct period *oldest, *newest;	/* of the whole ones */
	struct period *shown;		/* is never dropped */
	bool summed;			/* the older periods are shown together with it */

	/* Private. */
	struct period *open;
	size_t nr, size;
};

/* Both return whether a period became whole. */
bool history_add(struct history *history, const struct batch *batch);
bool history_finish(struct history *history);

/* Builds a sorted report of what is shown. Returns the time by which its rates divide. */
uint64_t history_report(const struct history *history, const struct view *view,
			struct report *report);

void history_free(struct history *history);

/*
 * Writes the whole periods to a new file in the current directory, and leaves its name in
 * @path. Returns 0 or -errno.
 */
int history_save(const struct history *history, char *path, size_t size);

/* The part of the screen that scrolls, as lines that are safe to draw and fit its width. */
enum style { STYLE_PLAIN, STYLE_HEADING, STYLE_ALARM };

struct page_line {
	const char *text;
	enum style style;
	/* For a row, which can be selected and opened: the same in every interval. */
	struct group_key key;
	const char *title;
};

/* Begins as all zeroes but for the width. */
struct page {
	int width;
	const char *header;		/* stays above the lines; or NULL */
	struct page_line *rows;
	size_t nr;
	struct arena arena;
};

/* Escapes what this terminal's locale cannot show at a known width, and all that is unsafe. */
const char *safe_text(struct arena *arena, const char *raw);

/* These take safe text. The last two pad it to @width, or cut its end or its start. */
int text_width(const char *text);
const char *fit_text(struct arena *arena, const char *text, int width);
const char *fit_tail(struct arena *arena, const char *text, int width);

/* @width columns, filled from the left to @share, which is from 0 to 1. */
const char *bar_text(struct arena *arena, double share, int width);

/* @text is safe, and lasts as long as the page. */
struct page_line *page_add(struct page *page, enum style style, const char *text);

/* Adds raw text, wrapped, and keeps its indentation. */
__printf(3, 4) void page_say(struct page *page, enum style style, const char *format, ...);

/* Adds each line of @text as page_say() does. */
void page_say_lines(struct page *page, const char *text);

/* What the text format prints between these two is added to the page. */
struct page_printer {
	struct printer printer;
	char *text;
	size_t size;
};

void page_print_begin(struct page_printer *to);
void page_print_end(struct page_printer *to, struct page *page);

void page_free(struct page *page);

#define SEARCH_SIZE	64
#define MAX_MESSAGES	8

#define TOP_KEYS \
	"  1 to 6, Tab   callers, locks, threads, cgroups, holders, open waits;\n" \
	"                or their letters: c l t g o w\n" \
	"  b             blocked sleeps in place of locks, or locks again\n" \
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
	struct view *base;		/* from the command line, for its filter, waits and depth */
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
