// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "capture/capture.h"
#include "cmd/help.h"
#include "cmd/option_table.h"
#include "cmd/settle.h"
#include "model/names.h"
#include "util/msg.h"
#include "util/output.h"

#define MAX_OPTIONS	64
#define MIN_INTERVAL	NSEC_PER_MSEC

/* getopt_long() returns a letter, or this plus the index of a long option in the table. */
#define LONG_OPTION	256

struct parser {
	struct options *options;
	const struct subcommand *const *subcommands, *subcommand;
	const struct option_info *option;	/* the one being parsed */
	bool has_by;
};

__noreturn static void bad_value(const struct parser *parser, const char *text, const char *wanted)
{
	misuse("--%s: '%s' is not %s", parser->option->name, text, wanted);
}

static uint64_t take_number(const struct parser *parser, const char *text, uint64_t least)
{
	uint64_t number;

	if (!parse_number(text, 10, &number) || number < least || number > INT_MAX)
		bad_value(parser, text, least ? "a positive number" : "a number");
	return number;
}

static uint64_t take_duration(const struct parser *parser, const char *text)
{
	uint64_t ns;

	if (!parse_duration(text, &ns) || !ns)
		bad_value(parser, text, "a positive duration, such as 5s or 100ms");
	return ns;
}

static void take_moment(const struct parser *parser, const char *text, struct moment *moment)
{
	enum moment_error error = parse_moment(text, moment);

	if (error == MOMENT_BAD_ZONE)
		bad_value(parser, text,
			  "clear: its zone is unknown or has several meanings; give an offset, such as -08:00");
	if (error)
		bad_value(parser, text,
			  "a time, such as 10m, '1 hour ago', today, 14:05 or 2025-03-01 14:05:30");
}

static enum field take_field(const struct parser *parser, const char *name)
{
	int field = field_parse(name);

	if (field < 0)
		bad_value(parser, name, "a field; --help lists them");
	return field;
}

static enum key take_key(const struct parser *parser, const char *name)
{
	/* As in -p and --tid. */
	if (!strcmp(name, "pid") || !strcmp(name, "tgid"))
		return KEY_PROCESS;
	if (!strcmp(name, "tid"))
		return KEY_THREAD;
	if (key_parse(name) < 0)
		bad_value(parser, name, "a key; --help lists them");
	return key_parse(name);
}

static void add_id(const struct parser *parser, struct id_list *list, const char *text)
{
	uint32_t id = take_number(parser, text, 0);

	*array_push(list->ranges, list->nr) = (struct id_range){ id, id };
}

static void add_cpus(const struct parser *parser, struct id_list *list, char *text)
{
	char *dash = strchr(text + 1, '-');
	uint64_t first, last;

	if (!dash) {
		add_id(parser, list, text);
		return;
	}
	*dash = '\0';
	if (!parse_number(text, 10, &first) || !parse_number(dash + 1, 10, &last) || first > last ||
	    last > INT_MAX) {
		*dash = '-';
		bad_value(parser, text, "a range of CPUs");
	}
	*array_push(list->ranges, list->nr) = (struct id_range){ first, last };
}

static void take_item(struct parser *parser, char *item)
{
	struct options *options = parser->options;
	struct filter *filter = &options->filter;

	switch (parser->option->id) {
	case 'C':
		add_cpus(parser, &filter->cpus, item);
		break;
	case 'p':
		add_id(parser, &filter->pids, item);
		break;
	case OPT_TID:
		add_id(parser, &filter->tids, item);
		break;
	case 'G':
		filter_add_cgroup(filter, item);
		break;
	case 'Y':
		if (!type_mask_parse(item))
			bad_value(parser, item, "a type of lock; --help lists them");
		filter->types |= type_mask_parse(item);
		break;
	case 'L':
		if (*item == '&')
			bad_value(parser, item, "usable: lockmod does not know slab caches");
		filter_add_lock(filter, item);
		break;
	case 'S':
		filter_add_function(filter, item);
		break;
	case 'F':
		printer_add_field(&options->printer, take_field(parser, item));
		break;
	case OPT_BY:
		view_add_key(&options->view, take_key(parser, item));
		parser->has_by = true;
		break;
	}
}

/* As in perf, a blank separates too, except where a name may hold one. So do lines. */
static void take_list(struct parser *parser, const char *text)
{
	const char *separators = parser->option->id == 'G' ? ",\r\n" : ", \t\r\n";
	struct arena *arena = &parser->options->printer.scratch;
	char *rest, *item = strtok_r(arena_strdup(arena, text), separators, &rest);

	if (!item)
		bad_value(parser, text, "a list");
	for (; item; item = strtok_r(NULL, separators, &rest))
		take_item(parser, item);
}

static const char *take_separator(const struct parser *parser, const char *text)
{
	bool usable = *text && !strpbrk(text, ":+.-\\#()\r\n");

	if (!strcmp(text, "\\t"))
		return "\t";
	for (const char *at = text; *at; at++)
		usable &= !isalnum((unsigned char)*at);
	if (!usable)
		bad_value(parser, text,
			  "usable: cells are not quoted, and hold letters, digits and :+.-\\#()");
	return text;
}

static const struct format *take_format(const struct parser *parser, const char *name)
{
	for (size_t i = 0; formats[i]; i++)
		if (!strcmp(name, formats[i]->name))
			return formats[i];
	bad_value(parser, name, "a format; --help lists them");
}

__noreturn static void print_and_exit(const struct parser *parser)
{
	FILE *out = output_open(NULL, 0, false);

	if (parser->option->id == 'h')
		print_help(out, parser->subcommands, parser->subcommand);
	else
		fputs("lockmod-read " LOCKMOD_VERSION "\n", out);
	output_close(out);
	exit(EXIT_SUCCESS);
}

static void take_source_option(struct parser *parser, const char *text)
{
	struct options *options = parser->options;

	switch (parser->option->id) {
	case OPT_SINCE:
		take_moment(parser, text, &options->since);
		break;
	case OPT_UNTIL:
		take_moment(parser, text, &options->until);
		break;
	case 'd':
		options->duration = take_duration(parser, text);
		break;
	case 'b':
		options->from_now = true;
		break;
	case 'I':
		options->interval = take_duration(parser, text);
		if (options->interval < MIN_INTERVAL)
			bad_value(parser, text, "at least 1ms");
		break;
	case 'i':
		for (size_t i = 0; i < options->nr_inputs; i++)
			if (!strcmp(text, "-") && !strcmp(options->inputs[i], "-"))
				misuse("standard input can be read only once");
		*array_push(options->inputs, options->nr_inputs) = text;
		break;
	case OPT_SOURCE:
		options->symbols.source = true;
		options->printer.source = true;
		break;
	case OPT_VMLINUX:
		options->symbols.vmlinux = text;
		break;
	case OPT_KALLSYMS:
		options->symbols.kallsyms = text;
		break;
	case OPT_DEBUG_DIR:
		*array_push(options->debug_dirs, options->symbols.nr_debug_dirs) = text;
		options->symbols.debug_dirs = options->debug_dirs;
		break;
	}
}

static void take_table_option(struct parser *parser, const char *text)
{
	struct view *view = &parser->options->view;

	switch (parser->option->id) {
	case 't':
		view_add_key(view, KEY_THREAD);
		break;
	case 'l':
		view_add_key(view, KEY_LOCK);
		break;
	case OPT_LOCK_CGROUP:
		view_add_key(view, KEY_CGROUP);
		break;
	case 'o':
		view->holders = true;
		break;
	case 'k':
		view->sort = take_field(parser, text);
		break;
	case OPT_HISTOGRAM:
		parser->options->printer.histogram = true;
		break;
	case 'M':
	case OPT_STACK_SKIP:
		take_number(parser, text, 0);
		break;
	case 'J':
		misuse("-J is not supported: lockmod only watches locks, and never delays them");
	}
}

static void take_other_option(struct parser *parser, const char *text)
{
	struct options *options = parser->options;

	switch (parser->option->id) {
	case 'a':
		options->filter.all = true;
		break;
	case OPT_THRESHOLD:
		options->view.threshold = take_duration(parser, text);
		break;
	case OPT_FOLLOW:
		options->follow = true;
		break;
	case 'z':
		options->gzip = true;
		break;
	case OPT_REDACT:
		options->redact = true;
		break;
	case OPT_MEMORY:
		options->memory_mib = take_number(parser, text, 1);
		break;
	case 'E':
		options->printer.entries = take_number(parser, text, 1);
		break;
	case 'v':
		options->printer.verbose = true;
		break;
	case OPT_MAX_STACK:
		options->view.max_stack = take_number(parser, text, 1);
		break;
	case 'x':
		options->printer.separator = take_separator(parser, text);
		break;
	case OPT_FORMAT:
		options->format = take_format(parser, text);
		break;
	case OPT_OUTPUT:
		options->output = text;
		break;
	case 'q':
		options->printer.quiet = true;
		break;
	case 'h':
	case 'V':
		print_and_exit(parser);
	}
}

static void take_option(struct parser *parser, const char *text)
{
	const struct option_info *option = parser->option;

	if (option->argument && !strcmp(option->argument, "LIST")) {
		take_list(parser, text);
		return;
	}
	/* Each of these passes over the options of the others. */
	take_source_option(parser, text);
	take_table_option(parser, text);
	take_other_option(parser, text);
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
	return subcommand->operands && !(subcommand->groups & OPTIONS_TIME);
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
		take_option(parser, optarg);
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
	options->argv = argv;
	take_options(&parser, argc, argv);
	take_operands(&parser, argv + optind);
	options_settle(options, subcommand->groups, parser.has_by);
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
	free(options->debug_dirs);
	filter_free(&options->filter);
	arena_free(&options->printer.scratch);
}
