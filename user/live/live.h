/* SPDX-License-Identifier: GPL-2.0 */
/* The running kernel's module, as a source. */
#ifndef LOCKMOD_LIVE_H
#define LOCKMOD_LIVE_H

#include "model/model.h"

struct live_options {
	/* Any of LOCKMOD_READ_WINDOWS, _CALLERS, _STALLS, _WAITS, _SUSPECTS, _BLOCKED, _SLEEPS. */
	uint32_t parts;

	/*
	 * Without from_now, the source gives the module's history and ends. With it, it
	 * loads the module if need be, and goes on until SIGHUP, SIGINT or SIGTERM,
	 * the end of the duration, or the end of the command.
	 */
	bool from_now;
	uint64_t duration;		/* 0 for no limit */
	uint64_t interval;		/* between snapshots; 0 for only the last one */
	char *const *command;		/* or NULL */
	bool command_is_scope;		/* and not only a timer */
	bool command_to_stderr;
	bool progress;

	/*
	 * With from_now, for a reader that runs for good: it begins with the history, and asks
	 * the module once an interval, or less often while snapshots are costly. It asks for
	 * callers only now and then, and for suspects only while a long wait lasts.
	 */
	bool background;
};

/* Never NULL, and does nothing until next(), which does not block. It ends with a snapshot. */
struct source *live_open(const struct live_options *options);

#endif
