/* SPDX-License-Identifier: GPL-2.0 */
/* Signals that ask for an orderly end. */
#ifndef LOCKMOD_STOP_H
#define LOCKMOD_STOP_H

#include <stdbool.h>
#include <stdint.h>

/*
 * From now on the signal @number only sets stop_requested(). If it comes again a
 * second or more later, it has its former effect. SIGHUP never has, since both the
 * shell and the kernel send it, and it stays ignored if it was.
 */
void stop_catch(int number);
bool stop_requested(void);
bool stop_hung_up(void);

/* Makes the end of any child cut a sleep short. */
void stop_watch_children(void);

/* Sleeps for @ns, or less if one of those signals comes or came since the last sleep. */
void stop_sleep(uint64_t ns);

#endif
