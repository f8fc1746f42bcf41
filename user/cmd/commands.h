/* SPDX-License-Identifier: GPL-2.0 */
/* The subcommands. Each returns only if it succeeded. */
#ifndef LOCKMOD_COMMANDS_H
#define LOCKMOD_COMMANDS_H

#include "cmd/options.h"

extern const struct subcommand contention_command, waiters_command, stalls_command;
extern const struct subcommand record_command, top_command, diff_command;
extern const struct subcommand spinning_command, why_command, doctor_command;

#endif
