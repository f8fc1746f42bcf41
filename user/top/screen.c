// SPDX-License-Identifier: GPL-2.0
/* Draws the page between three lines of state above and two of hints below. */
#include <curses.h>
#include <inttypes.h>
#include <stdlib.h>

#include "top/terminal.h"
#include "top/top.h"

#define LINES_ABOVE	3
#define LINES_BELOW	2
#define PAIR_ALARM	1

static struct arena scratch;

static attr_t attributes_of(enum style style)
{
	static bool decided, colour;

	if (!decided) {
		const char *refusal = getenv("NO_COLOR") ?: "";

		decided = true;
		colour = !refusal[0] && has_colors() && start_color() == OK &&
			 use_default_colors() == OK && init_pair(PAIR_ALARM, COLOR_RED, -1) == OK;
	}
	if (style == STYLE_ALARM && colour)
		return A_BOLD | COLOR_PAIR(PAIR_ALARM);
	return style == STYLE_PLAIN ? A_NORMAL : A_BOLD;
}

/* Draws safe text from column @x to the right edge. */
static void put(int y, int x, attr_t attributes, const char *text)
{
	attrset(attributes);
	mvaddstr(y, x, fit_text(&scratch, text, COLS - x));
}

/* Draws one line with raw text at either end. The right one is kept whole. */
static void put_ends(int y, attr_t attributes, const char *left, const char *right)
{
	right = safe_text(&scratch, right);
	left = fit_text(&scratch, safe_text(&scratch, left), COLS - text_width(right) - !!*right);
	put(y, 0, attributes, arena_printf(&scratch, "%s%s%s", left, *right ? " " : "", right));
}

static const char *state_text(const struct top *top)
{
	const struct period *shown = top->history.shown;
	const char *state = top->live ? "live" : "replay";

	if (top->ended && shown == top->history.newest)
		state = "end";
	else if (top->paused)
		state = "paused";
	if (!shown)
		return state;
	if (top->history.summed)
		return arena_printf(&scratch, "#%" PRIu64 "-%" PRIu64 " %s",
				    top->history.oldest->number, shown->number, state);
	return arena_printf(&scratch, "#%" PRIu64 " %s", shown->number, state);
}

static void draw_tabs(const struct top *top, int y)
{
	static const char *const names[][NR_TABS] = {
		{ "caller", "lock", "thread", "cgroup", "holder", "waiters" },
		{ "caller", "cause", "thread", "cgroup", "waker", "waiters" },
	};
	bool sleeps = top->base->waits == VIEW_SLEEPS;
	int x = 0;

	for (enum tab tab = 0; tab < NR_TABS; tab++) {
		const char *text = arena_printf(&scratch, " %d %s ", tab + 1, names[sleeps][tab]);

		put(y, x, tab == top->choices.tab ? A_REVERSE : A_NORMAL, text);
		x += text_width(text);
	}
	put(y, x, A_BOLD, !*top->choices.search ? "" :
	    safe_text(&scratch, arena_printf(&scratch, " /%s", top->choices.search)));
}

size_t screen_body_height(const struct top *top)
{
	return max_u64(sub_sat(LINES, LINES_ABOVE + LINES_BELOW + !!top->page.header), 1);
}

static void draw_page(struct top *top)
{
	const struct page *page = &top->page;
	size_t height = screen_body_height(top);
	int y = LINES_ABOVE;

	if (top->mode == MODE_ROWS)
		top->scroll = max_u64(min_u64(top->scroll, top->cursor),
				      sub_sat(top->cursor + 1, height));
	top->scroll = min_u64(top->scroll, sub_sat(page->nr, height));
	if (page->header)
		put(y++, 0, A_BOLD, page->header);
	for (size_t i = top->scroll; i < min_u64(page->nr, top->scroll + height); i++) {
		const struct page_line *line = &page->rows[i];
		bool selected = line->title && i == top->cursor;

		/* Not in reverse, which would turn the row's bar inside out. */
		put(y, 0, attributes_of(line->style) | (selected ? A_BOLD | A_UNDERLINE : 0),
		    line->text);
		if (selected && *line->text == ' ')
			mvaddch(y, 0, '>');
		y++;
	}
}

static void draw_footer(const struct top *top)
{
	size_t last = min_u64(top->page.nr, top->scroll + screen_body_height(top));
	const char *hints = "Enter open  s sort  / filter  Space pause  S save  ? help  q quit";
	const char *range = "";

	if (getmaxy(stdscr) <= LINES_ABOVE + LINES_BELOW)
		return;
	if (top->scroll || last < top->page.nr)
		range = arena_printf(&scratch, "%zu-%zu/%zu", top->scroll + 1, last, top->page.nr);
	if (top->typing)
		hints = arena_printf(&scratch, "Filter (Enter keeps, Esc clears): %s_",
				     top->choices.search);
	else if (top->mode != MODE_ROWS)
		hints = "Esc back  Up/Down scroll  Space pause  S save  ? help  q quit";
	if (top->flash)
		put_ends(LINES - 2, A_BOLD, top->flash, "");
	else if (*top->footnote)
		put_ends(LINES - 2, A_NORMAL, top->footnote, "(n)");
	put_ends(LINES - 1, A_REVERSE, hints, range);
}

void screen_draw(struct top *top)
{
	terminal_open();
	if (top->stale || top->page.width != COLS)
		compose(top, COLS);
	erase();
	put_ends(0, A_REVERSE, arena_printf(&scratch, "lockmod top  %s", top->period),
		 state_text(top));
	put_ends(1, attributes_of(top->alarm ? STYLE_ALARM : STYLE_PLAIN),
		 top->history.shown ? top->summary : "", "");
	draw_tabs(top, 2);
	draw_page(top);
	draw_footer(top);
	refresh();
	arena_reset(&scratch);
}
