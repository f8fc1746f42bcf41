/* SPDX-License-Identifier: GPL-2.0 */
/* The programs that the reader runs. A failure comes with its cause in the buffer @error. */
#ifndef LOCKMOD_SPAWN_H
#define LOCKMOD_SPAWN_H

#include <stdbool.h>
#include <stddef.h>

bool load_module(char *error, size_t size);

/* Starts COMMAND, and makes the reader the reaper of all its descendants. */
bool command_start(char *const *argv, bool stdout_to_stderr, char *error, size_t size);

/* Reaps whatever has ended. When COMMAND has failed, notes how. */
bool command_running(void);

/* Asks COMMAND to end if it still runs. So does the end of the program. */
void command_stop(void);

#endif
