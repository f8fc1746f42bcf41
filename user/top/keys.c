// SPDX-License-Identifier: GPL-2.0
/* What each key does to the state. TOP_KEYS tells the user. */
#include <curses.h>
#include <stdlib.h>

#include "top/top.h"

#define ESCAPE		0x1b
#define DELETE		0x7f
#define CONTROL(letter)	((letter) & 0x1f)

void top_flash(struct top *top, char *text)
{
	free(top->flash);
	top->flash = text;
}

static void set_mode(struct top *top, enum mode mode)
{
	top->mode = mode;
	top->scroll = 0;
}

static void rewind_rows(struct top *top)
{
	set_mode(top, MODE_ROWS);
	top->cursor = 0;
	top->selected.title = NULL;
}

static bool is_enter(int key)
{
	return key == '\r' || key == '\n' || key == KEY_ENTER;
}

static bool is_backspace(int key)
{
	return key == KEY_BACKSPACE || key == DELETE || key == '\b';
}

static void edit_search(struct top *top, int key)
{
	char *search = top->choices.search;
	size_t length = strlen(search);

	if (is_backspace(key)) {
		while (length && (search[--length] & 0xc0) == 0x80)
			;
	} else if (key == ESCAPE || key == CONTROL('u')) {
		length = 0;
	} else if (key >= ' ' && key <= UINT8_MAX && length + 1 < SEARCH_SIZE) {
		search[length++] = key;
	}
	search[length] = '\0';
	top->typing = key != ESCAPE && !is_enter(key);
	rewind_rows(top);
}

/* Returns whether @key is one that moves. */
static bool move_by_key(struct top *top, int key)
{
	size_t *at = top->mode == MODE_ROWS ? &top->cursor : &top->scroll;

	if (key == KEY_UP || key == 'k')
		*at = sub_sat(*at, 1);
	else if (key == KEY_DOWN || key == 'j')
		*at += 1;
	else if (key == KEY_PPAGE)
		*at = sub_sat(*at, screen_body_height(top));
	else if (key == KEY_NPAGE)
		*at += screen_body_height(top);
	else if (key == KEY_HOME || key == KEY_END)
		*at = key == KEY_END ? top->page.nr : 0;
	else
		return false;
	*at = min_u64(*at, sub_sat(top->page.nr, 1));
	if (top->mode == MODE_ROWS && top->cursor)
		select_row(top);
	else if (top->mode == MODE_ROWS)
		top->selected.title = NULL;
	return true;
}

static int tab_of(const struct top *top, int key)
{
	static const char letters[NR_TABS + 1] = "cltgow";

	if (key == '\t' || key == KEY_BTAB)
		return (top->choices.tab + (key == '\t' ? 1 : NR_TABS - 1)) % NR_TABS;
	for (int tab = 0; tab < NR_TABS; tab++)
		if (key == '1' + tab || key == letters[tab])
			return tab;
	return -1;
}

static void next_sort(struct top *top)
{
	static const enum field_id order[] = {
		FIELD_WAIT_TOTAL, FIELD_CONTENDED, FIELD_WAIT_MAX, FIELD_AVG_WAIT, FIELD_P99,
	};
	bool no_histogram = top->choices.tab == TAB_HOLDER || top->base->waits != VIEW_LOCKS;
	size_t nr = ARRAY_SIZE(order) - no_histogram, i = 0;

	if (top->choices.tab == TAB_WAITERS) {
		top_flash(top, xstrdup("Open waits keep their order: deadlocks first, then the longest."));
		return;
	}
	while (i < nr && order[i] != top->choices.sort)
		i++;
	/* Holders and sleeps are sorted by the first in place of a field that they lack. */
	if (i == nr && no_histogram && fields[top->choices.sort].waits_only)
		i = 0;
	top->choices.sort = order[i + 1 < nr ? i + 1 : 0];
	rewind_rows(top);
}

static void toggle_sleeps(struct top *top)
{
	if (top->base->filter->types) {
		top_flash(top, xstrdup("-Y has chosen the types; without it, b switches between locks and sleeps."));
		return;
	}
	top->base->waits = top->base->waits == VIEW_LOCKS ? VIEW_SLEEPS : VIEW_LOCKS;
	rewind_rows(top);
}

static void step(struct top *top, bool forward)
{
	struct period *shown = top->history.shown;
	struct period *next = !shown ? NULL : forward ? shown->newer : shown->older;

	top->paused = true;
	top->wants_next = !next && forward;
	if (next)
		top->history.shown = next;
	else if (!forward)
		top_flash(top, xstrdup("No earlier interval is kept."));
}

static void save_history(struct top *top)
{
	char path[64];
	int error;

	if (!top->history.newest) {
		top_flash(top, xstrdup("There is no interval to save."));
		return;
	}
	error = history_save(&top->history, path, sizeof(path));
	if (error)
		top_flash(top, xasprintf("Cannot save %s: %s", path, strerror(-error)));
	else
		top_flash(top, xasprintf("Saved %s; read it with -i", path));
}

static void command(struct top *top, int key)
{
	switch (key) {
	case 's':
		next_sort(top);
		break;
	case 'b':
		toggle_sleeps(top);
		break;
	case '/':
		top->typing = true;
		rewind_rows(top);
		break;
	case ' ':
	case 'p':
		top->paused = !top->paused;
		top->wants_next = false;
		if (!top->paused && top->live)
			top->history.shown = top->history.newest;
		break;
	case KEY_LEFT:
	case KEY_RIGHT:
		step(top, key == KEY_RIGHT);
		break;
	case 'a':
		top->history.summed = !top->history.summed;
		break;
	case 'S':
		save_history(top);
		break;
	case 'n':
		set_mode(top, top->mode == MODE_NOTES ? MODE_ROWS : MODE_NOTES);
		break;
	case '?':
	case 'h':
		set_mode(top, top->mode == MODE_HELP ? MODE_ROWS : MODE_HELP);
		break;
	case CONTROL('l'):
		clearok(curscr, true);
		break;
	}
}

bool handle_key(struct top *top, int key)
{
	if (key == KEY_RESIZE)
		return true;
	top_flash(top, NULL);
	if (!top->typing && move_by_key(top, key))
		return true;

	top->stale = true;
	if (top->typing) {
		edit_search(top, key);
	} else if (key == 'q') {
		return false;
	} else if (tab_of(top, key) >= 0) {
		top->choices.tab = tab_of(top, key);
		rewind_rows(top);
	} else if (is_enter(key) && top->mode == MODE_ROWS) {
		select_row(top);
		if (top->selected.title)
			set_mode(top, MODE_DETAIL);
	} else if (is_enter(key) || is_backspace(key) || key == ESCAPE) {
		if (top->mode == MODE_ROWS && key == ESCAPE)
			top->choices.search[0] = '\0';
		set_mode(top, MODE_ROWS);
	} else {
		command(top, key);
	}
	return true;
}
