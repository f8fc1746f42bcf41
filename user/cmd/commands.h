/* SPDX-License-Identifier: GPL-2.0 */
/* The subcommands, each of which returns only if it succeeded, and their output. */
#ifndef LOCKMOD_COMMANDS_H
#define LOCKMOD_COMMANDS_H

#include "cmd/options.h"

extern const struct subcommand contention_command, waiters_command, stalls_command;
extern const struct subcommand record_command, top_command, diff_command;
extern const struct subcommand spinning_command, why_command, doctor_command;

/* Opens options->printer. @supported says whether the format has what the subcommand needs. */
void print_begin(struct options *options, bool supported);

/* Call it after each result. */
void print_flush(struct printer *printer);

void print_end(struct printer *printer);

#endif
