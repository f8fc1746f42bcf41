// SPDX-License-Identifier: GPL-2.0
/* Parses a command line, an argument to a line. No subcommand is ever run. */
#include <assert.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#include "cmd/commands.h"
#include "fuzz.h"
#include "util/msg.h"

#define NOW (1700000000 * NSEC_PER_SEC)

static const struct subcommand *const subcommands[] = {
	&contention_command, &waiters_command, &stalls_command, &record_command,
	&top_command, &diff_command, NULL
};

static jmp_buf ended;
static bool parsing;

void __wrap_exit(int status)
{
	if (!parsing)
		__real_exit(status);
	assert(status == EXIT_SUCCESS || status == EXIT_MISUSE);
	longjmp(ended, 1);
}

static void parse(char *text)
{
	static struct options options;
	const struct subcommand *subcommand;
	char *argv[64] = {};
	size_t argc = 0;

	while (argc < ARRAY_SIZE(argv) - 1 && text)
		argv[argc++] = strsep(&text, "\n");
	subcommand = subcommand_find(subcommands, argv[0]) ?: subcommands[0];
	options = (struct options){};
	parsing = true;
	if (!setjmp(ended)) {
		options_parse(&options, subcommands, subcommand, argc, argv);
		moment_resolve(&options.until, NOW, moment_resolve(&options.since, NOW, 0));
	}
	parsing = false;
	options_free(&options);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = strndup((const char *)data, size);

	parse(text);
	free(text);
	return 0;
}
