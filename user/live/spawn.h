/* SPDX-License-Identifier: GPL-2.0 */
/* Running programs, and looking after COMMAND. */
#ifndef LOCKMOD_SPAWN_H
#define LOCKMOD_SPAWN_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* Output goes to @fd, unless that is negative. Returns 0 or an errno value. */
int spawn(pid_t *pid, const char *program, char *const *argv, int fd);

/* Returns the errno value that a search for the program @name would end in, or 0. */
int command_check(const char *name);

/* Starts COMMAND, and makes the reader the reaper of all its descendants. Failure sets @error. */
bool command_start(char *const *argv, bool stdout_to_stderr, char *error, size_t size);

/* Reaps whatever has ended. When COMMAND has failed, notes how. */
bool command_running(void);

/* Asks COMMAND to end if it still runs. So does the end of the program. */
void command_stop(void);

/* Loading the module on demand. */

/* Failure sets @error, to the cause and the fix. */
bool load_module(char *error, size_t size);

#endif
