// SPDX-License-Identifier: GPL-2.0
/* Escaping, and the pieces of markup that several sections of the page use. */
#include <stdarg.h>
#include <string.h>

#include "format/html.h"
#include "prose/table.h"
#include "model/label.h"
#include "util/escape.h"
#include "util/units.h"

void html_put(struct page *page, const char *markup, ...)
{
	va_list args;

	va_start(args, markup);
	for (; *markup; markup++) {
		if (*markup == '@') {
			fprintf(page->out, "%zu", va_arg(args, size_t));
		} else if (*markup == '$') {
			for (const char *at = escape_copy(page->arena, va_arg(args, const char *)); *at; at++)
				fprintf(page->out, strchr("<>&\"'", *at) ? "&#%d;" : "%c", *at);
		} else {
			putc_unlocked(*markup, page->out);
		}
	}
	va_end(args);
}

void html_anchor(struct page *page, const void *entry)
{
	if (html_is_linked(page, entry))
		html_put(page, "<a id=row-@></a>", map_number(&page->links, &entry, sizeof(entry)));
}

void html_not_shown(struct page *page, size_t shown, size_t nr, const char *noun)
{
	if (shown < nr)
		html_put(page, "<p class=hint>$ not shown.</p>\n",
			 count_text(page->arena, nr - shown, noun));
}

void html_caveats(struct page *page, const struct report *report, const char *noun)
{
	const char *storm = storm_sentence(page->arena, report);

	if (storm)
		html_put(page, "<p class=\"hint sampled\">$</p>\n", storm);
	if (report->groups.max_error)
		html_put(page, "<p class=\"hint folded\">To save memory, the lightest $s are summed as (other), which may hold up to $ of any one $.</p>\n",
			 noun, duration_text(page->arena, report->groups.max_error), noun);
}

void html_stack(struct page *page, const struct stack *stack)
{
	html_put(page, "<ol class=stack>");
	for (size_t i = 0; stack && i < stack->nr; i++) {
		const struct symbol *frame = stack->frames[i];

		html_put(page, "<li>$", symbol_label(page->arena, frame));
		if (frame->module)
			html_put(page, " <small>[$]</small>", frame->module);
		if (frame->nr_lines)
			html_put(page, " <small>$</small>", source_label(page->arena, frame));
	}
	html_put(page, stack ? "</ol>\n" : "<li>(no stack)</ol>\n");
}
