/* SPDX-License-Identifier: GPL-2.0 */
/* Every option, with its help and its handler, for the parts of the parser. */
#ifndef LOCKMOD_OPTION_TABLE_H
#define LOCKMOD_OPTION_TABLE_H

#include "cmd/options.h"

struct parser {
	struct options *options;
	const struct subcommand *const *subcommands, *subcommand;
	const struct option_info *option;	/* the one being parsed */
	bool has_by;
};

struct option_info {
	enum option_group group;
	char letter;			/* or 0 */
	const char *name;
	const char *argument;		/* NULL if it takes none */
	const char *help;		/* NULL to leave it out */
	/* For a LIST, once for each item. NULL to ignore the option. */
	void (*take)(struct parser *parser, char *text);
	size_t data;			/* for take(): an offset in struct options, or a key */
	/* The values that --help lists: NULL after the last, and "" for one to skip. */
	const char *(*choice)(size_t i);
};

__noreturn void bad_value(const struct parser *parser, const char *text, const char *wanted);

/* Ends with a NULL name. */
extern const struct option_info option_table[];

void print_help(FILE *out, const struct option_info *table,
		const struct subcommand *const *subcommands, const struct subcommand *subcommand);

bool spinning_has_column(struct view_column column);

/* Fills in the defaults of a subcommand that takes @groups. Ends the program on a conflict. */
void options_resolve(struct options *options, unsigned int groups, bool has_by);

#endif
