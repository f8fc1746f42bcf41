/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Interned stacks and names last until the program ends, and a live machine never stops
 * making new ones. So top bounds them by starting itself again, in the same process.
 */
#ifndef LOCKMOD_TOP_RESTART_H
#define LOCKMOD_TOP_RESTART_H

#include "top/top.h"

/* @argv begins with the subcommand. */
__noreturn void restart(const struct choices *choices, char **argv);

/* Returns whether this is a restart, and then sets @choices to what they were. */
bool restart_resume(struct choices *choices);

#endif
