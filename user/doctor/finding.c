// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>

#include "doctor/checks.h"
#include "util/escape.h"
#include "util/msg.h"

static const char *const grade_names[] = {
	[GRADE_OK] = "ok",
	[GRADE_NOTE] = "note",
	[GRADE_WARN] = "warn",
	[GRADE_FAIL] = "FAIL",
};

/* A line has either the topic of a finding or the label of a step. */
static void print_line(struct findings *findings, const char *topic, const char *label,
		       const char *text)
{
	const char *grade = *topic ? grade_names[findings->latest] : "";

	if (findings->latest < findings->least)
		return;
	if (!findings->file) {
		note("%s%s%s%s", topic, *topic ? ": " : "  ", label, text);
		return;
	}
	fprintf(findings->file, "%-6s%-13s%s", grade, topic, label);
	put_escaped(findings->file, text, "");
	putc('\n', findings->file);
}

void finding_add(struct findings *findings, enum grade grade, const char *topic,
		 const char *format, ...)
{
	scoped_arena arena = {};
	va_list args;

	findings->latest = grade;
	findings->nr_fixes = 0;
	findings->failed |= grade == GRADE_FAIL;
	va_start(args, format);
	print_line(findings, topic, "", arena_vprintf(&arena, format, args));
	va_end(args);
}

void finding_fix(struct findings *findings, const char *format, ...)
{
	scoped_arena arena = {};
	va_list args;

	va_start(args, format);
	print_line(findings, "", findings->nr_fixes++ ? "then: " : "fix: ",
		   arena_vprintf(&arena, format, args));
	va_end(args);
}
