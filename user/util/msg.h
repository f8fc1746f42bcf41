/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Messages on stderr: one line each, after the program's name. Control characters
 * and invalid UTF-8 are escaped, so the arguments may be arbitrary bytes.
 */
#ifndef LOCKMOD_MSG_H
#define LOCKMOD_MSG_H

#include <stdbool.h>
#include <stdlib.h>

#include "util/macros.h"

#define EXIT_MISUSE 2

__printf(1, 2) void note(const char *format, ...);
__printf(2, 3) __noreturn void exit_saying(int status, const char *format, ...);
#define die(...) exit_saying(EXIT_FAILURE, __VA_ARGS__)
#define misuse(...) exit_saying(EXIT_MISUSE, __VA_ARGS__)

/* Keeps a message in @error for later, and returns -1. The old one may be an argument. */
__printf(3, 4) int set_error(char *error, size_t size, const char *format, ...);
#define fail_in(owner, ...) set_error((owner)->error, sizeof((owner)->error), __VA_ARGS__)

/* A line that the next message replaces. Shown only if stderr is a terminal. */
__printf(1, 2) void progress(const char *format, ...);
void progress_clear(void);

/*
 * For a program that has taken over the terminal. @listener gets the raw text of each
 * note in place of stderr. It hears of a fatal message just before that is printed.
 */
void msg_divert(void (*listener)(const char *text, bool fatal));

#endif
