// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "top/restart.h"
#include "top/terminal.h"
#include "util/msg.h"

#define VARIABLE "LOCKMOD_TOP_RESTART"

void restart(const struct choices *choices, char **argv)
{
	char **words = NULL;
	size_t nr = 0;

	*array_push(words, nr) = program_invocation_name;
	do {
		*array_push(words, nr) = *argv;
	} while (*argv++);
	setenv(VARIABLE, xasprintf("%c%c%s", 'a' + choices->tab, 'a' + choices->sort,
				   choices->search), true);
	terminal_close();
	/* Not by its path, where an upgrade may have put another version. */
	execv("/proc/self/exe", words);
	die("cannot start again to free memory: %s", strerror(errno));
}

bool restart_resume(struct choices *choices)
{
	const char *text = getenv(VARIABLE);

	if (!text || text[0] < 'a' || text[0] >= 'a' + NR_TABS || text[1] < 'a' ||
	    text[1] >= 'a' + NR_FIELDS)
		return false;
	choices->tab = text[0] - 'a';
	choices->sort = text[1] - 'a';
	snprintf(choices->search, sizeof(choices->search), "%s", text + 2);
	prctl(PR_SET_NAME, program_invocation_short_name);
	return true;
}
