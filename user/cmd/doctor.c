// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "cmd/commands.h"
#include "doctor/doctor.h"

static void run(struct options *options)
{
	if (!doctor_report(options->printer.quiet))
		exit(EXIT_FAILURE);
}

const struct subcommand doctor_command = {
	.name = "doctor",
	.summary = "will it work here, and what can it not see",
	.examples =
		"  lockmod-read doctor      check this machine; it loads and changes nothing\n"
		"  lockmod-read doctor -q   only the warnings and failures\n",
	.run = run,
};
