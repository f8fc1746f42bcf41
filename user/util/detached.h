/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A job that may hang, such as reading a filesystem on a sick machine. It runs in a child process
 * that the reader can leave behind; a thread in state D would keep the reader from exiting.
 */
#ifndef LOCKMOD_DETACHED_H
#define LOCKMOD_DETACHED_H

#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

#include "util/alloc.h"

/* Begins as all zeroes. */
struct detached {
	pid_t pid;		/* 0 if no job is running */
	int fd;
	struct buffer output;	/* of the latest job, so far */
};

/*
 * Runs @job, which has no descriptor open but @out, and should flush that before it may hang.
 * Returns false if the last job is still running, or no process can be made.
 */
bool detached_start(struct detached *detached, void (*job)(FILE *out, void *data), void *data);

/* Collects output for up to @ns. Returns whether the job has ended. */
bool detached_wait(struct detached *detached, uint64_t ns);

/* Kills a job that is still running, and does not wait for it. */
void detached_free(struct detached *detached);

#endif
