/* SPDX-License-Identifier: GPL-2.0 */
/* Takes over the terminal, and gives it back however the program ends. */
#ifndef LOCKMOD_TOP_TERMINAL_H
#define LOCKMOD_TOP_TERMINAL_H

#include <stdbool.h>
#include <stdint.h>

/* What terminal_wait() returns, other than a key of curses. */
enum {
	TERMINAL_NOTHING = -1,		/* the time is up, the file is readable, or a signal came */
	TERMINAL_GONE = -2,
};

/*
 * Ends the program unless there is a usable terminal, but leaves that as it is, for
 * a password prompt or modprobe.
 */
void terminal_prepare(void);

/* Both may be called again. Once it is open, SIGINT and SIGTERM set stop_requested(). */
void terminal_open(void);
void terminal_close(void);

/* Waits at most @ns for a key, or for @fd, which may be -1, to become readable. */
int terminal_wait(int fd, uint64_t ns);

#endif
