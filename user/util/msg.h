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

enum msg_kind { MSG_NOTE, MSG_FATAL, MSG_PROGRESS };

__printf(2, 3) void msg_print(enum msg_kind kind, const char *format, ...);
#define note(...) msg_print(MSG_NOTE, __VA_ARGS__)
#define die(...) (msg_print(MSG_FATAL, __VA_ARGS__), exit(EXIT_FAILURE))
#define misuse(...) (msg_print(MSG_FATAL, __VA_ARGS__), exit(EXIT_MISUSE))

/* Keeps a message in @error for later, and returns -1. The old one may be an argument. */
__printf(3, 4) int set_error(char *error, size_t size, const char *format, ...);
#define fail_in(owner, ...) set_error((owner)->error, sizeof((owner)->error), __VA_ARGS__)

/* A line that the next message replaces. Shown only if stderr is a terminal. */
#define progress(...) msg_print(MSG_PROGRESS, __VA_ARGS__)
void progress_clear(void);

/*
 * For a program that has taken over the terminal. @listener gets the raw text of each
 * note in place of stderr. It hears of a fatal message just before that is printed.
 */
void msg_divert(void (*listener)(const char *text, bool fatal));

#endif
