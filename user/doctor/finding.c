// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>

#include "doctor/finding.h"

void finding_add(struct findings *findings, enum grade grade, const char *topic,
		 const char *format, ...)
{
	struct finding finding = { .grade = grade, .topic = topic };
	va_list args;

	va_start(args, format);
	finding.text = arena_vprintf(&findings->arena, format, args);
	va_end(args);
	*arena_push(&findings->arena, findings->items, findings->nr) = finding;
}

void finding_fix(struct findings *findings, const char *format, ...)
{
	struct finding *finding = &findings->items[findings->nr - 1];
	struct arena *arena = &findings->arena;
	va_list args;

	va_start(args, format);
	*arena_push(arena, finding->fixes, finding->nr_fixes) = arena_vprintf(arena, format, args);
	va_end(args);
}

bool findings_failed(const struct findings *findings)
{
	for (size_t i = 0; i < findings->nr; i++)
		if (findings->items[i].grade == GRADE_FAIL)
			return true;
	return false;
}
