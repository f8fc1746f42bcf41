/* SPDX-License-Identifier: GPL-2.0 */
/* The command line. */
#ifndef LOCKMOD_OPTIONS_H
#define LOCKMOD_OPTIONS_H

#include "format/format.h"
#include "symbols/symbols.h"
#include "util/units.h"

/* The message for a capture that was given without -i. It takes the name twice. */
#define CAPTURE_AS_OPERAND "%s is a capture; did you mean -i %s?"

/* A subcommand takes whole groups of options. */
enum option_group {
	OPTIONS_TIME	= BIT(0),	/* with COMMAND */
	OPTIONS_TARGET	= BIT(1),
	OPTIONS_FILTER	= BIT(2),
	OPTIONS_TABLE	= BIT(3),
	OPTIONS_WAITS	= BIT(4),
	OPTIONS_FOLLOW	= BIT(5),
	OPTIONS_RECORD	= BIT(6),
	OPTIONS_PRINT	= BIT(7),
	OPTIONS_SYMBOLS	= BIT(8),
	OPTIONS_GENERAL	= BIT(9),
	OPTIONS_TOP	= BIT(10),
	OPTIONS_DIFF	= BIT(11),
	OPTIONS_OVERHEAD = BIT(14),	/* with COMMAND */
	OPTIONS_WHY	= BIT(12),
	OPTIONS_SPINNING = BIT(15),
};

struct moment_range {
	bool given;
	struct moment since, until;
};

struct options {
	/* Which time. */
	const char **inputs;
	size_t nr_inputs;
	struct moment since, until;
	struct moment_range periods[2];	/* the old and the new, for diff */
	uint64_t duration, interval;
	bool from_now, follow, background;
	uint64_t inputs_end;		/* wall: of all that input_survey() has seen, if a time needs it */
	bool inputs_follow;		/* so a name that these lack is no mistake yet */
	bool verbatim;			/* batches come with nothing deduced */
	bool only_waiters;		/* the holders in rows are not shown */
	char **operands;		/* COMMAND or files, ending with NULL; or NULL */

	/* For overhead. */
	uint64_t rounds;
	bool score;

	/* Which view. */
	struct filter filter;
	struct view view;
	struct symbol_options symbols;
	const char **debug_dirs;

	/* Which form. */
	const struct format *format;
	struct printer printer;
	const char *output;
	const char *spool;
	uint64_t spool_size;
	bool gzip, redact;
	uint64_t memory_mib;

	struct arena arena;
};

struct subcommand {
	const char *name;
	const char *operands;		/* for the usage line; NULL if it takes none */
	const char *summary, *examples;
	const char *formats;		/* those that --help offers, with blanks between; NULL for all */
	unsigned int groups;
	void (*run)(struct options *options);
};

/* @subcommands ends with NULL, and its first is the default. An unknown name gives NULL. */
const struct subcommand *subcommand_find(const struct subcommand *const *subcommands,
					 const char *name);

/* Ends the program on misuse, and after --help and --version. @argv[0] is skipped. */
void options_parse(struct options *options, const struct subcommand *const *subcommands,
		   const struct subcommand *subcommand, int argc, char **argv);
void options_free(struct options *options);

#endif
