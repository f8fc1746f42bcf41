// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "capture/capture.h"
#include "cmd/commands.h"

/* The first is the default. */
static const struct subcommand *const subcommands[] = {
	&contention_command,
	&why_command,
	&waiters_command,
	&stalls_command,
	&spinning_command,
	&record_command,
	&top_command,
	&diff_command,
	&doctor_command,
	&overhead_command,
	NULL
};

int main(int argc, char **argv)
{
	/* Static, so that what it holds is not a leak when the program ends early. */
	static struct options options;
	const struct subcommand *subcommand = subcommands[0];

	if (argc > 1 && argv[1][0] != '-') {
		subcommand = subcommand_find(subcommands, argv[1]);
		if (!subcommand && capture_recognise(argv[1]))
			misuse(CAPTURE_AS_OPERAND, argv[1], argv[1]);
		if (!subcommand)
			misuse("unknown subcommand '%s'; see lockmod-read --help, or put -- before a program to run",
			       argv[1]);
		argc--;
		argv++;
	}
	options_parse(&options, subcommands, subcommand, argc, argv);
	inputs_expand(&options);
	subcommand->run(&options);
	options_free(&options);
	return EXIT_SUCCESS;
}
