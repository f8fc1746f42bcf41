/* SPDX-License-Identifier: GPL-2.0 */
/* What options mean together. */
#ifndef LOCKMOD_RESOLVE_H
#define LOCKMOD_RESOLVE_H

#include "cmd/options.h"

/* Fills in the defaults of a subcommand that takes @groups. Ends the program on a conflict. */
void options_resolve(struct options *options, unsigned int groups, bool has_by);

#endif
