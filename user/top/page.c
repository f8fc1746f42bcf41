// SPDX-License-Identifier: GPL-2.0
#include <langinfo.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "top/top.h"
#include "util/escape.h"

#define HANGING_INDENT 2

static bool is_utf8(void)
{
	return !strcmp(nl_langinfo(CODESET), "UTF-8");
}

const char *safe_text(struct arena *arena, const char *raw)
{
	char *safe = arena_alloc(arena, strlen(raw) * ESCAPE_GROWTH + 1), *end = safe;
	bool utf8 = is_utf8();

	for (const char *at = escape_copy(arena, raw); *at;) {
		unsigned int code;
		size_t length = utf8_decode(at, &code);
		bool shows = code < 0x80 || (utf8 && wcwidth(code) > 0);

		for (; length; length--, at++) {
			if (shows)
				*end++ = *at;
			else
				end += sprintf(end, "\\x%02x", (unsigned char)*at);
		}
	}
	return safe;
}

int text_width(const char *text)
{
	int room = INT32_MAX;

	take_columns(text, &room);
	return INT32_MAX - room;
}

static const char *cut_mark(void)
{
	return is_utf8() ? "\u2026" : "~";
}

const char *fit_text(struct arena *arena, const char *text, int width)
{
	bool cut = text_width(text) > width;
	int room = width - cut, length;

	if (width <= 0)
		return "";
	length = take_columns(text, &room);
	return arena_printf(arena, "%.*s%s%*s", length, text, cut ? cut_mark() : "", room, "");
}

const char *fit_tail(struct arena *arena, const char *text, int width)
{
	int excess = text_width(text) - width;

	/* One column more for the mark, and one in case a wide character straddles the cut. */
	if (excess > 0) {
		excess += 2;
		text = arena_printf(arena, "%s%s", cut_mark(), text + take_columns(text, &excess));
	}
	return fit_text(arena, text, width);
}

const char *bar_text(struct arena *arena, double share, int width)
{
	const char *full = is_utf8() ? "\u2588" : "#", *half = is_utf8() ? "\u258c" : "|";
	char *bar = arena_alloc(arena, width * strlen(full) + 1), *end = bar;
	int halves = share * 2 * width + 0.5;

	for (int i = 0; i < width; i++, halves -= 2)
		end = stpcpy(end, halves > 1 ? full : halves == 1 ? half : " ");
	return bar;
}

struct page_line *page_add(struct page *page, enum style style, const char *text)
{
	struct page_line *line = arena_push(&page->arena, page->rows, page->nr);

	*line = (struct page_line){ .text = text, .style = style };
	return line;
}

static void wrap(struct page *page, enum style style, const char *text)
{
	int first = strspn(text, " "), indent = first;

	text += first;
	do {
		indent = min_u64(indent, page->width / 2);
		page_add(page, style, arena_printf(&page->arena, "%*s%s", indent, "",
						   wrap_next(&page->arena, &text, page->width - indent, true)));
		indent = first + HANGING_INDENT;
	} while (*text);
}

void page_say(struct page *page, enum style style, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	wrap(page, style, safe_text(&page->arena, arena_vprintf(&page->arena, format, args)));
	va_end(args);
}

void page_say_lines(struct page *page, const char *text)
{
	while (*text) {
		int length = strcspn(text, "\n");

		page_say(page, STYLE_PLAIN, "%.*s", length, text);
		text += length + !!text[length];
	}
}

void page_print_begin(struct page_printer *to)
{
	to->printer = (struct printer){ .out = open_memstream(&to->text, &to->size) };
	if (!to->printer.out)
		die("out of memory");
}

void page_print_end(struct page_printer *to, struct page *page)
{
	if (fclose(to->printer.out))
		die("out of memory");
	page_say_lines(page, to->text);
	free(to->text);
	arena_free(&to->printer.scratch);
}

void page_free(struct page *page)
{
	arena_free(&page->arena);
	*page = (struct page){};
}
