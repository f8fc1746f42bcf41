/* SPDX-License-Identifier: GPL-2.0 */
/* The text of --help. */
#ifndef LOCKMOD_HELP_H
#define LOCKMOD_HELP_H

#include "cmd/options.h"

void print_help(FILE *out, const struct subcommand *const *subcommands,
		const struct subcommand *subcommand);

#endif
