/* SPDX-License-Identifier: GPL-2.0 */
/* Every option, with its help. */
#ifndef LOCKMOD_OPTION_TABLE_H
#define LOCKMOD_OPTION_TABLE_H

#include "cmd/options.h"

/* An option that has a letter is known by it, unless two share one. */
enum option_id {
	OPT_SINCE = 256,
	OPT_UNTIL,
	OPT_TID,
	OPT_LOCK_CGROUP,
	OPT_BY,
	OPT_HISTOGRAM,
	OPT_THRESHOLD,
	OPT_FOLLOW,
	OPT_REDACT,
	OPT_OUTPUT,
	OPT_FORMAT,
	OPT_MAX_STACK,
	OPT_STACK_SKIP,
	OPT_SOURCE,
	OPT_VMLINUX,
	OPT_KALLSYMS,
	OPT_DEBUG_DIR,
	OPT_MEMORY,
};

struct option_info {
	enum option_group group;
	int id;
	char letter;			/* or 0 */
	const char *name;
	const char *argument;		/* NULL if it takes none */
	const char *help;		/* NULL to leave it out */
};

/* Ends with a NULL name. */
extern const struct option_info option_table[];

#endif
