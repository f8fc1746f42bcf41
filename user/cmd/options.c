// SPDX-License-Identifier: GPL-2.0
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "capture/capture.h"
#include "cmd/option_table.h"

#define MAX_OPTIONS	64

/* getopt_long() returns a letter, or this plus the index of a long option in the table. */
#define LONG_OPTION	256

/* As in perf, a blank separates too, except where a name may hold one. So do lines. */
static void take_list(struct parser *parser, const char *text)
{
	const char *separators = parser->option->letter == 'G' ? ",\r\n" : ", \t\r\n";
	struct arena *arena = &parser->options->printer.scratch;
	char *rest, *item = strtok_r(arena_strdup(arena, text), separators, &rest);

	if (!item)
		bad_value(parser, text, "a list");
	for (; item; item = strtok_r(NULL, separators, &rest))
		parser->option->take(parser, item);
}

static bool accepts(const struct parser *parser, const struct option_info *option)
{
	return option->group & (parser->subcommand->groups | OPTIONS_GENERAL);
}

static const struct option_info *find_option(const struct parser *parser, int code)
{
	if (code >= LONG_OPTION)
		return &option_table[code - LONG_OPTION];
	for (const struct option_info *option = option_table; code && option->name; option++)
		if (option->letter == code && accepts(parser, option))
			return option;
	return NULL;
}

__noreturn static void bad_option(const struct parser *parser, int code, const char *word)
{
	const struct option_info *option = find_option(parser, optopt);
	const char *name = parser->subcommand->name;

	if (option && code == ':')
		misuse("--%s needs a value: %s", option->name, option->argument);
	if (option)
		misuse("--%s takes no value", option->name);
	if (optopt)
		misuse("unknown option -%c; see lockmod-read %s --help", optopt, name);
	misuse("unknown or ambiguous option %s; see lockmod-read %s --help", word, name);
}

static bool takes_files(const struct subcommand *subcommand)
{
	return subcommand->operands && !(subcommand->groups & (OPTIONS_TIME | OPTIONS_OVERHEAD));
}

static void take_options(struct parser *parser, int argc, char **argv)
{
	char letters[2 * MAX_OPTIONS + 3] = "+:", *letter = letters + 2;
	struct option longs[MAX_OPTIONS + 1] = {}, *next = longs;
	int code;

	for (const struct option_info *option = option_table; option->name; option++) {
		if (!accepts(parser, option))
			continue;
		*next++ = (struct option){ option->name, !!option->argument, NULL,
					   LONG_OPTION + (option - option_table) };
		if (option->letter)
			*letter++ = option->letter;
		if (option->letter && option->argument)
			*letter++ = ':';
	}
	optind = 0;
	/* Options may follow files, but what follows a COMMAND is its own. */
	letter = letters + takes_files(parser->subcommand);
	while ((code = getopt_long(argc, argv, letter, longs, NULL)) != -1) {
		if (code == '?' || code == ':')
			bad_option(parser, code, argv[optind - 1]);
		parser->option = find_option(parser, code);
		if (!strcmp(parser->option->argument ?: "", "LIST"))
			take_list(parser, optarg);
		else if (parser->option->take)
			parser->option->take(parser, optarg);
	}
}

static void take_operands(struct parser *parser, char **operands)
{
	const char *name = parser->subcommand->name;

	if (!*operands)
		return;
	if (!takes_files(parser->subcommand) && strcmp(operands[-1], "--") &&
	    subcommand_find(parser->subcommands, *operands))
		misuse("the subcommand '%s' must come first; to run a program of that name, put -- before it",
		       *operands);
	if (!parser->subcommand->operands && (parser->subcommand->groups & OPTIONS_TOP) &&
	    capture_recognise(*operands))
		misuse(CAPTURE_AS_OPERAND, *operands, *operands);
	if (!parser->subcommand->operands)
		misuse("unexpected '%s'; see lockmod-read %s --help", *operands, name);
	parser->options->operands = operands;
}

void options_parse(struct options *options, const struct subcommand *const *subcommands,
		   const struct subcommand *subcommand, int argc, char **argv)
{
	struct parser parser = { options, subcommands, .subcommand = subcommand };

	*options = (struct options){ .view.sort = FIELD_WAIT_TOTAL };
	options->view.filter = &options->filter;
	take_options(&parser, argc, argv);
	take_operands(&parser, argv + optind);
	options_resolve(options, subcommand->groups, parser.has_by);
}

const struct subcommand *subcommand_find(const struct subcommand *const *subcommands,
					 const char *name)
{
	/* perf takes any three letters or more of "contention". */
	if (strlen(name) >= 3 && !strncmp(name, subcommands[0]->name, strlen(name)))
		return subcommands[0];
	for (size_t i = 0; subcommands[i]; i++)
		if (!strcmp(name, subcommands[i]->name))
			return subcommands[i];
	return NULL;
}

void options_free(struct options *options)
{
	free(options->inputs);
	arena_free(&options->arena);
	free(options->debug_dirs);
	filter_free(&options->filter);
	arena_free(&options->printer.scratch);
}
