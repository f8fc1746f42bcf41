// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "cmd/option_table.h"

#define HELP_COLUMN	32
#define HELP_WIDTH	48

static const struct { unsigned int groups; const char *text; } headings[] = {
	{ OPTIONS_TIME, "Which time (without any of these or a COMMAND: the module's history)" },
	{ OPTIONS_TOP, "What to show (without -i, --since or --until: the machine, from now)" },
	{ OPTIONS_TARGET, "Whose waits (with any of these, COMMAND is only a timer)" },
	{ OPTIONS_FILTER, "Which waits" },
	{ OPTIONS_TABLE | OPTIONS_SPINNING | OPTIONS_DIFF, "The table" },
	{ OPTIONS_WAITS, "Single waits" },
	{ OPTIONS_RECORD, "The capture" },
	{ OPTIONS_OVERHEAD, "The rounds (which load and unload the module; it must not be loaded)" },
	{ OPTIONS_PRINT, "Output" },
	{ OPTIONS_SYMBOLS, "Symbols" },
	{ OPTIONS_GENERAL, "General" },
};

static const char *heading(const struct subcommand *subcommand, enum option_group group)
{
	if (group == OPTIONS_TARGET && !(subcommand->groups & OPTIONS_TIME))
		return "Whose waits (in a capture of a COMMAND, otherwise only its own)";
	array_for_each(each, headings, ARRAY_SIZE(headings))
		if (each->groups & group)
			return each->text;
	return NULL;
}

/* With @only, just the choices that it names. */
static void print_choices(FILE *out, const struct option_info *option, const char *only)
{
	const char *comma = strcmp(option->argument, "LIST") ? "" : ",", *name;
	size_t width = 0;

	for (size_t i = 0; (name = option->choice(i)); i++) {
		if (!*name || (only && !strstr(only, name)))
			continue;
		if (width + strlen(name) + 3 > HELP_WIDTH) {
			fprintf(out, "%s\n%*s", comma, HELP_COLUMN, "");
			width = 0;
		} else if (width) {
			width += fprintf(out, "%s ", comma);
		}
		width += fprintf(out, "%s", name);
	}
}

static void print_option(FILE *out, const struct subcommand *subcommand,
			 const struct option_info *option)
{
	int column = option->letter ? fprintf(out, "  -%c, ", option->letter) :
		fprintf(out, "%6s", "");

	column += fprintf(out, "--%s %s", option->name, option->argument ?: "");
	fprintf(out, "%*s", HELP_COLUMN - column, "");
	for (const char *at = option->help; *at; at++)
		fprintf(out, "%c%*s", *at, *at == '\n' ? HELP_COLUMN : 0, "");
	if (option->choice)
		print_choices(out, option, strcmp(option->name, "format") ? NULL : subcommand->formats);
	putc('\n', out);
}

void print_help(FILE *out, const struct option_info *table,
		const struct subcommand *const *subcommands, const struct subcommand *subcommand)
{
	bool is_default = subcommand == subcommands[0];
	unsigned int begun = 0;

	fprintf(out, "usage: lockmod-read %s%s%s [OPTION...]%s%s\n\n", is_default ? "[" : "",
		subcommand->name, is_default ? "]" : "", subcommand->operands ? " " : "",
		subcommand->operands ?: "");
	for (size_t i = 0; subcommands[i]; i++)
		if (is_default || subcommands[i] == subcommand)
			fprintf(out, "  %-12s%s\n", subcommands[i]->name, subcommands[i]->summary);

	for (const struct option_info *option = table; option->name; option++) {
		enum option_group group = option->group & (subcommand->groups | OPTIONS_GENERAL);

		if (!group || !option->help)
			continue;
		if (!(begun & group) && heading(subcommand, group))
			fprintf(out, "\n%s:\n", heading(subcommand, group));
		begun |= group;
		print_option(out, subcommand, option);
	}
	fprintf(out, "\nExamples:\n%s\nSee lockmod-read(8)%s.\n", subcommand->examples,
		is_default ? ", and lockmod-read SUBCOMMAND --help" : "");
}
