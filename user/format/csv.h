/* SPDX-License-Identifier: GPL-2.0 */
/* Writes the lines of CSV. */
#ifndef LOCKMOD_CSV_H
#define LOCKMOD_CSV_H

#include "format/format.h"

void csv_begin(struct printer *printer, const char *prefix);

/* Resets the printer's scratch arena. */
void csv_end(struct printer *printer);

/* Begins a cell, and returns where to print it. */
FILE *csv_cell(struct printer *printer);

/* A word is text that the program made itself, and a name is raw bytes. */
void csv_word(struct printer *printer, const char *word);
void csv_name(struct printer *printer, const char *name);
void csv_number(struct printer *printer, uint64_t number);
void csv_stack(struct printer *printer, const struct stack *stack);

void csv_comment(struct printer *printer, const char *label, const char *text);

void csv_contention(struct printer *printer, const struct report *report);
void csv_waiters(struct printer *printer, const struct coverage *coverage,
		 const struct chains *chains);
void csv_stalls(struct printer *printer, const struct coverage *coverage,
		const struct wait_list *stalls);
void csv_event(struct printer *printer, const struct kept_wait *wait);

#endif
