// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "doctor/finding.h"
#include "util/msg.h"

static __printf(1, 0) char *format_text(const char *format, va_list args)
{
	char *text;

	if (vasprintf(&text, format, args) < 0)
		die("out of memory");
	return text;
}

void finding_add(struct findings *findings, enum grade grade, const char *topic,
		 const char *format, ...)
{
	struct finding finding = { .grade = grade, .topic = topic };
	va_list args;

	va_start(args, format);
	finding.text = format_text(format, args);
	va_end(args);
	*array_push(findings->items, findings->nr) = finding;
}

void finding_fix(struct findings *findings, const char *format, ...)
{
	struct finding *finding = &findings->items[findings->nr - 1];
	va_list args;

	va_start(args, format);
	*array_push(finding->fixes, finding->nr_fixes) = format_text(format, args);
	va_end(args);
}

bool findings_failed(const struct findings *findings)
{
	for (size_t i = 0; i < findings->nr; i++)
		if (findings->items[i].grade == GRADE_FAIL)
			return true;
	return false;
}

void findings_free(struct findings *findings)
{
	for (size_t i = 0; i < findings->nr; i++) {
		struct finding *finding = &findings->items[i];

		while (finding->nr_fixes)
			free(finding->fixes[--finding->nr_fixes]);
		free(finding->fixes);
		free(finding->text);
	}
	free(findings->items);
}
