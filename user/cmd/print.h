/* SPDX-License-Identifier: GPL-2.0 */
/* The output of the subcommands that print results. */
#ifndef LOCKMOD_PRINT_H
#define LOCKMOD_PRINT_H

#include "cmd/options.h"

/* Opens options->printer. @supported says whether the format has what the subcommand needs. */
void print_begin(struct options *options, bool supported);

/* Call it after each result. */
void print_flush(struct printer *printer);

void print_end(struct printer *printer);

#endif
