// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdarg.h>

#include "format/text.h"
#include "model/label.h"
#include "util/escape.h"

void text_line(struct printer *printer, int indent, const char *format, ...)
{
	va_list args;

	fprintf(printer->out, "%*s", indent, "");
	va_start(args, format);
	put_escaped(printer->out, arena_vprintf(&printer->scratch, format, args), "");
	va_end(args);
	putc('\n', printer->out);
}

void text_headline(struct printer *printer, const char *text, bool alarm)
{
	if (printer->colour)
		fputs(alarm ? "\033[1;31m" : "\033[1m", printer->out);
	put_escaped(printer->out, text, "");
	fputs(printer->colour ? "\033[m\n" : "\n", printer->out);
}

static void print_source(struct printer *printer, const char *prefix, const struct symbol *frame)
{
	for (size_t i = 0; i < frame->nr_lines; i++) {
		const struct source_line *line = &frame->lines[i];

		fputs(prefix, printer->out);
		text_line(printer, 4, "%s at %s:%u%s", line->function ?: "?", line->file ?: "?",
			  line->line, i + 1 < frame->nr_lines ? " (inlined)" : "");
	}
}

void text_stack(struct printer *printer, const char *prefix, const struct stack *stack,
		bool addresses)
{
	for (size_t i = 0; stack && i < stack->nr; i++) {
		const struct symbol *frame = stack->frames[i];
		const char *label = symbol_label(&printer->scratch, frame);

		fputs(prefix, printer->out);
		if (addresses && frame->address)
			fprintf(printer->out, "%#" PRIx64 "  ", frame->address);
		else if (addresses)
			fputs("-  ", printer->out);
		if (frame->module)
			text_line(printer, 0, "%s [%s%s]", label, frame->module,
				  frame->unloaded ? ", unloaded" : "");
		else
			text_line(printer, 0, "%s", label);
		print_source(printer, prefix, frame);
	}
}

void text_separate(struct printer *printer)
{
	if (printer->nr_printed && !printer->quiet)
		putc('\n', printer->out);
}
