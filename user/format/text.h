/* SPDX-License-Identifier: GPL-2.0 */
/* What the parts of the text format share. */
#ifndef LOCKMOD_TEXT_H
#define LOCKMOD_TEXT_H

#include "format/format.h"

/* Prints escaped text and a newline. */
__printf(3, 4) void text_line(struct printer *printer, int indent, const char *format, ...);

/* As a line that stands out on a terminal. */
void text_headline(struct printer *printer, const char *text, bool alarm);

/* One line a frame, each after @prefix. With @addresses, as perf prints them. */
void text_stack(struct printer *printer, const char *prefix, const struct stack *stack,
		bool addresses);

/* A blank line between the results of -I. */
void text_separate(struct printer *printer);

void text_contention(struct printer *printer, const struct report *report);
void text_waiters(struct printer *printer, const struct coverage *coverage,
		  const struct chains *chains);
void text_stalls(struct printer *printer, const struct coverage *coverage,
		 const struct wait_list *stalls);
void text_event(struct printer *printer, const struct kept_wait *wait);
void text_why(struct printer *printer, const struct why *why);
void text_cause(struct printer *printer, const struct why *why, const struct cause *cause);
void text_incident(struct printer *printer, const struct incident_event *event);

#endif
