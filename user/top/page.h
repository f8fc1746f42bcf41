/* SPDX-License-Identifier: GPL-2.0 */
/* The part of the screen that scrolls, as lines that are safe to draw and fit its width. */
#ifndef LOCKMOD_TOP_PAGE_H
#define LOCKMOD_TOP_PAGE_H

#include "format/format.h"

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

#endif
