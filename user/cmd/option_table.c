// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "cmd/option_table.h"
#include "model/label.h"
#include "model/names.h"
#include "report/keys.h"
#include "spool/spool.h"
#include "util/output.h"

void bad_value(const struct parser *parser, const char *text, const char *wanted)
{
	misuse("--%s: '%s' is not %s", parser->option->name, text, wanted);
}

static void *target(const struct parser *parser)
{
	return (char *)parser->options + parser->option->data;
}

static uint64_t take_number(const struct parser *parser, const char *text, uint64_t least)
{
	uint64_t number;

	if (!parse_number(text, 10, &number) || number < least || number > INT_MAX)
		bad_value(parser, text, least ? "a positive number" : "a number");
	return number;
}

static void set_duration(struct parser *parser, char *text)
{
	uint64_t *ns = target(parser);

	if (!parse_duration(text, ns) || !*ns)
		bad_value(parser, text, "a positive duration, such as 5s or 100ms");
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

static void set_moment(struct parser *parser, char *text)
{
	take_moment(parser, text, target(parser));
}

static void set_period(struct parser *parser, char *text)
{
	struct moment_range *period = target(parser);
	char *dots = strstr(text, "..");

	if (!dots)
		bad_value(parser, text, "a range, such as 14:00..14:05, 2h..1h or 10m..");
	*period = (struct moment_range){ .given = true };
	*dots = '\0';
	if (*text)
		take_moment(parser, text, &period->since);
	if (dots[2])
		take_moment(parser, dots + 2, &period->until);
}

static void set_spool_size(struct parser *parser, char *text)
{
	uint64_t *size = &parser->options->spool_size;

	if (!parse_size(text, size) || *size < SPOOL_MIN_SIZE)
		bad_value(parser, text, "a size of 64K or more, such as 500M or 2G");
}

static void set_flag(struct parser *parser, char *text)
{
	*(bool *)target(parser) = true;
}

static void set_string(struct parser *parser, char *text)
{
	*(const char **)target(parser) = text;
}

static void set_count(struct parser *parser, char *text)
{
	*(uint64_t *)target(parser) = take_number(parser, text, 1);
}

static void skip_number(struct parser *parser, char *text)
{
	take_number(parser, text, 0);
}

static void set_interval(struct parser *parser, char *text)
{
	set_duration(parser, text);
	if (parser->options->interval < NSEC_PER_MSEC)
		bad_value(parser, text, "at least 1ms");
}

static void add_id(struct parser *parser, char *text)
{
	struct id_list *list = target(parser);
	uint32_t id = take_number(parser, text, 0);

	*array_push(list->ranges, list->nr) = (struct id_range){ id, id };
}

static void add_cpus(struct parser *parser, char *text)
{
	struct id_list *list = target(parser);
	char *dash = strchr(text + 1, '-');
	uint64_t first, last;

	if (!dash) {
		add_id(parser, text);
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

static void add_input(struct parser *parser, char *text)
{
	struct options *options = parser->options;

	for (size_t i = 0; i < options->nr_inputs; i++)
		if (!strcmp(text, "-") && !strcmp(options->inputs[i], "-"))
			misuse("standard input can be read only once");
	*array_push(options->inputs, options->nr_inputs) = text;
}

static void add_cgroup(struct parser *parser, char *text)
{
	filter_add_cgroup(&parser->options->filter, text);
}

static void add_type(struct parser *parser, char *text)
{
	if (!type_mask_parse(text))
		bad_value(parser, text, "a type of lock; --help lists them");
	parser->options->filter.types |= type_mask_parse(text);
}

static void add_lock(struct parser *parser, char *text)
{
	if (*text == '&')
		bad_value(parser, text, "usable: lockmod does not know slab caches");
	filter_add_lock(&parser->options->filter, text);
}

static void add_function(struct parser *parser, char *text)
{
	filter_add_function(&parser->options->filter, text);
}

static const char *type_choice(size_t i)
{
	if (i >= NR_TYPES)
		return NULL;
	return i && type_family(i) != type_family(i - 1) ? type_family(i) : "";
}

static const char *key_choice(size_t i)
{
	struct view_column column = { i % NR_KEYS, i / NR_KEYS };

	if (column.role == NR_ROLES)
		return NULL;
	return !column.role || keys[column.key].sided ? column_name(column) : "";
}

static const char *diff_key_choice(size_t i)
{
	return i < NR_KEYS && keys[i].no_diff ? "" : key_choice(i);
}

static const char *spinning_key_choice(size_t i)
{
	if (i >= NR_KEYS)
		return NULL;
	return spinning_has_column((struct view_column){ i }) ? keys[i].name : "";
}

static const char *field_choice(size_t i)
{
	return i < NR_FIELDS ? fields[i].name : NULL;
}

static const char *spinning_field_choice(size_t i)
{
	static const struct view view = { .measure = LOCKMOD_MEASURE_SPINNING };

	return i < NR_FIELDS && !view_has_field(&view, i) ? "" : field_choice(i);
}

static const char *format_choice(size_t i)
{
	return formats[i] ? formats[i]->name : NULL;
}

static size_t take_choice(const struct parser *parser, const char *text,
			  const char *(*choice)(size_t i), const char *wanted)
{
	for (size_t i = 0; choice(i); i++)
		if (!strcmp(text, choice(i)))
			return i;
	bad_value(parser, text, wanted);
}

static enum field_id take_field(const struct parser *parser, const char *text)
{
	return take_choice(parser, text, field_choice, "a field; --help lists them");
}

static void add_key(struct parser *parser, char *text)
{
	view_add_key(&parser->options->view, parser->option->data);
}

static void add_by(struct parser *parser, char *text)
{
	struct view_column column = { .role = NR_ROLES - 1 };
	const char *name;

	while (strncmp(text, role_prefixes[column.role], strlen(role_prefixes[column.role])))
		column.role--;
	name = text + strlen(role_prefixes[column.role]);
	/* As in -p and --tid. */
	if (!strcmp(name, "pid") || !strcmp(name, "tgid"))
		name = "process";
	else if (!strcmp(name, "tid"))
		name = "thread";
	while (column.key < NR_KEYS && strcmp(name, keys[column.key].name))
		column.key++;
	if (column.key == NR_KEYS || (column.role && !keys[column.key].sided))
		bad_value(parser, text, "a key; --help lists them");
	view_add_column(&parser->options->view, column);
	parser->has_by = true;
}

static void set_blame(struct parser *parser, char *text)
{
	parser->options->view.measure = LOCKMOD_MEASURE_BLAME;
}

static void add_field(struct parser *parser, char *text)
{
	printer_add_field(&parser->options->printer, take_field(parser, text));
}

static void set_sort(struct parser *parser, char *text)
{
	parser->options->view.sort = take_field(parser, text);
}

static void refuse_delay(struct parser *parser, char *text)
{
	misuse("-J is not supported: lockmod only watches locks, and never delays them");
}

static void set_separator(struct parser *parser, char *text)
{
	const char *separator = strcmp(text, "\\t") ? text : "\t";
	bool usable = *text && !strpbrk(separator, ":+.-\\#()\r\n");

	for (const char *at = separator; *at; at++)
		usable &= !isalnum((unsigned char)*at);
	if (!usable)
		bad_value(parser, text,
			  "usable: cells are not quoted, and hold letters, digits and :+.-\\#()");
	parser->options->printer.separator = separator;
}

static void set_format(struct parser *parser, char *text)
{
	parser->options->format =
		formats[take_choice(parser, text, format_choice, "a format; --help lists them")];
}

static void set_source(struct parser *parser, char *text)
{
	parser->options->symbols.source = true;
	parser->options->printer.source = true;
}

static void add_debug_dir(struct parser *parser, char *text)
{
	struct options *options = parser->options;

	*array_push(options->debug_dirs, options->symbols.nr_debug_dirs) = text;
	options->symbols.debug_dirs = options->debug_dirs;
}

static void print_and_exit(struct parser *parser, char *text)
{
	FILE *out = output_open(NULL, 0, false);

	if (parser->option->letter == 'h')
		print_help(out, option_table, parser->subcommands, parser->subcommand);
	else
		fputs("lockmod-read " LOCKMOD_VERSION "\n", out);
	output_close(out);
	exit(EXIT_SUCCESS);
}

/* The offset of @member, which must be of the @type that the handler writes. */
#define AT(type, member) \
	_Generic(((struct options *)0)->member, type : offsetof(struct options, member))

#define ANY_TABLE (OPTIONS_TABLE | OPTIONS_SPINNING)

const struct option_info option_table[] = {
	{ OPTIONS_TIME, 0, "since", "TIME",
	  "from this long ago (1h30m), or from a clock time\n(today, 14:05, 2025-03-01 14:05:30, @1740837930)",
	  set_moment, AT(struct moment, since) },
	{ OPTIONS_TIME, 0, "until", "TIME", "up to then", set_moment, AT(struct moment, until) },
	{ OPTIONS_TIME, 'd', "duration", "TIME", "from now, for that long (ns us ms s m h d)",
	  set_duration, AT(uint64_t, duration) },
	{ OPTIONS_TIME, 'b', "use-bpf", NULL, "from now until Ctrl-C; no BPF is involved",
	  set_flag, AT(bool, from_now) },
	{ OPTIONS_TIME, 'I', "interval", "TIME", "a result for each interval",
	  set_interval, AT(uint64_t, interval) },
	{ OPTIONS_TIME, 'i', "input", "FILE", "a capture, spool, perf.data or -, or a directory\nof captures and spools; may repeat",
	  add_input },

	{ OPTIONS_TOP, 'I', "interval", "TIME", "the length of an interval (1s)",
	  set_interval, AT(uint64_t, interval) },
	{ OPTIONS_TOP, 'i', "input", "FILE", "replay a capture, or - for stdin; may repeat",
	  add_input },
	{ OPTIONS_TOP, 0, "since", "TIME", "replay it, or the history, from then",
	  set_moment, AT(struct moment, since) },
	{ OPTIONS_TOP, 0, "until", "TIME", "and up to then", set_moment, AT(struct moment, until) },
	{ OPTIONS_TOP, 'l', "lock-addr", NULL, "start with the locks", add_key, KEY_LOCK },
	{ OPTIONS_TOP, 't', "threads", NULL, "start with the threads", add_key, KEY_THREAD },
	{ OPTIONS_TOP, 0, "lock-cgroup", NULL, "start with the cgroups", add_key, KEY_CGROUP },
	{ OPTIONS_TOP, 'o', "lock-owner", NULL, "start with the holders", set_blame },
	{ OPTIONS_TOP, 'k', "key", "FIELD", "start sorted by this field (wait_total)", set_sort },
	{ OPTIONS_TOP, 0, "max-stack", "N", "frames to keep, from the caller on",
	  set_count, AT(uint64_t, view.max_stack) },
	{ OPTIONS_TOP, 0, "memory", "MIB", "for past intervals and their names (64)",
	  set_count, AT(uint64_t, memory_mib) },

	{ OPTIONS_DIFF, 0, "old", "RANGE",
	  "for OLD, part of the history: FROM..TO, each\nas in --since or empty (2h..1h, ..14:05)",
	  set_period, AT(struct moment_range, periods[0]) },
	{ OPTIONS_DIFF, 0, "new", "RANGE", "and for NEW, another part (10m..)",
	  set_period, AT(struct moment_range, periods[1]) },
	{ OPTIONS_DIFF, 'i', "input", "FILE", "take both parts from this capture or spool",
	  add_input },
	{ OPTIONS_DIFF, 't', "threads", NULL, "a row for each thread's name", add_key, KEY_THREAD },
	{ OPTIONS_DIFF, 'l', "lock-addr", NULL, "a row for each lock's name, or its taker",
	  add_key, KEY_LOCK },
	{ OPTIONS_DIFF, 0, "lock-cgroup", NULL, "a row for each cgroup", add_key, KEY_CGROUP },
	{ OPTIONS_DIFF, 'o', "lock-owner", NULL, "the holders: by function, with -t by name",
	  set_blame },
	{ OPTIONS_DIFF, 0, "by", "LIST", "", add_by, .choice = diff_key_choice },
	{ OPTIONS_DIFF, 'F', "field", "LIST", "", add_field, .choice = field_choice },
	{ OPTIONS_DIFF, 'k', "key", "FIELD", "compare, and sort by, this (wait_total)", set_sort },

	{ OPTIONS_TARGET, 'a', "all-cpus", NULL, "the whole machine",
	  set_flag, AT(bool, filter.all) },
	{ OPTIONS_TARGET, 'C', "cpu", "LIST", "waits that began on these CPUs (0,2-3)",
	  add_cpus, AT(struct id_list, filter.cpus) },
	{ OPTIONS_TARGET, 'p', "pid", "LIST", "these processes",
	  add_id, AT(struct id_list, filter.pids) },
	{ OPTIONS_TARGET, 0, "tid", "LIST", "these threads",
	  add_id, AT(struct id_list, filter.tids) },
	{ OPTIONS_TARGET, 'G', "cgroup-filter", "LIST", "these cgroups and their descendants, or these\nunits, containers or pods (NAMESPACE/NAME)",
	  add_cgroup },

	{ OPTIONS_FILTER, 'Y', "type-filter", "LIST",
	  "with :R or :W for one side of a lock, any of:\n", add_type, .choice = type_choice },
	{ OPTIONS_FILTER, 'L', "lock-filter", "LIST",
	  "symbols, addresses, ids, or any of:\n", add_lock, .choice = lock_class_name },
	{ OPTIONS_FILTER, 'S', "callstack-filter", "LIST",
	  "stacks with any of these in a function's name", add_function },

	{ OPTIONS_TABLE, 't', "threads", NULL, "a row for each thread", add_key, KEY_THREAD },
	{ OPTIONS_TABLE, 'l', "lock-addr", NULL, "a row for each lock", add_key, KEY_LOCK },
	{ ANY_TABLE, 0, "lock-cgroup", NULL, "a row for each cgroup", add_key, KEY_CGROUP },
	{ OPTIONS_TABLE, 'o', "lock-owner", NULL,
	  "holders: by critical section, with -t by task", set_blame },
	{ OPTIONS_TABLE, 0, "by", "LIST", "", add_by, .choice = key_choice },
	{ OPTIONS_SPINNING, 0, "by", "LIST", "", add_by, .choice = spinning_key_choice },
	{ OPTIONS_TABLE, 'F', "field", "LIST", "", add_field, .choice = field_choice },
	{ OPTIONS_SPINNING, 'F', "field", "LIST", "", add_field, .choice = spinning_field_choice },
	{ ANY_TABLE, 'k', "key", "FIELD", "sort by this field (wait_total)", set_sort },
	{ OPTIONS_TABLE, 0, "histogram", NULL, "the distribution under each row",
	  set_flag, AT(bool, printer.histogram) },
	{ OPTIONS_TABLE, 'M', "map-nr-entries", "N", "accepted from perf, and not needed",
	  skip_number },
	{ OPTIONS_TABLE, 0, "stack-skip", "N", "likewise", skip_number },
	{ OPTIONS_TABLE, 'f', "force", NULL, "likewise" },
	{ OPTIONS_TABLE, 'J', "inject-delay", "DELAY", NULL, refuse_delay },

	{ OPTIONS_WAITS, 0, "threshold", "TIME", "only waits at least this long",
	  set_duration, AT(uint64_t, view.threshold) },
	{ OPTIONS_FOLLOW, 'f', "follow", NULL,
	  "print each wait as it passes the threshold\n(100ms), also one that never ends",
	  set_flag, AT(bool, follow) },

	{ OPTIONS_WHY, 'f', "follow", NULL, "a verdict as each incident begins, and as it ends",
	  set_flag, AT(bool, follow) },
	{ OPTIONS_WHY, 0, "spool", "DIR", "with --follow, suggest commands that read it",
	  set_string, AT(const char *, spool) },

	{ OPTIONS_RECORD, 'o', "output", "FILE", "where to save, or - (lockmod.data)",
	  set_string, AT(const char *, output) },
	{ OPTIONS_RECORD, 'z', "gzip", NULL, "compress; implied by a name that ends in .gz",
	  set_flag, AT(bool, gzip) },
	{ OPTIONS_RECORD, 0, "redact", NULL, "no addresses, host name or task names",
	  set_flag, AT(bool, redact) },
	{ OPTIONS_RECORD, 0, "spool", "DIR",
	  "keep recording into rotating files there,\nwhich survive a reset; read them with -i DIR",
	  set_string, AT(const char *, spool) },
	{ OPTIONS_RECORD, 0, "spool-size", "SIZE", "the most that they may take (128M)",
	  set_spool_size },

	{ OPTIONS_OVERHEAD, 'r', "rounds", "N", "run COMMAND so often each way (15; at least 6)",
	  set_count, AT(uint64_t, rounds) },
	{ OPTIONS_OVERHEAD, 0, "score", NULL, "also compare the number on its last line",
	  set_flag, AT(bool, score) },

	{ OPTIONS_PRINT, 'E', "entries", "N", "print only the first N",
	  set_count, AT(uint64_t, printer.entries) },
	{ OPTIONS_PRINT, 'v', "verbose", NULL, "stacks in a table; elsewhere, more detail",
	  set_flag, AT(bool, printer.verbose) },
	{ OPTIONS_PRINT, 0, "max-stack", "N", "frames to keep, from the caller on",
	  set_count, AT(uint64_t, view.max_stack) },
	{ OPTIONS_PRINT, 'x', "field-separator", "SEP", "CSV", set_separator },
	{ OPTIONS_PRINT, 0, "format", "NAME", "the form of the result, one of:\n",
	  set_format, .choice = format_choice },
	{ OPTIONS_PRINT, 0, "output", "FILE", "write there instead of to stdout",
	  set_string, AT(const char *, output) },

	{ OPTIONS_SYMBOLS, 0, "source", NULL, "add file:line and inlined functions", set_source },
	{ OPTIONS_SYMBOLS, 0, "vmlinux", "FILE", "the kernel's ELF file",
	  set_string, AT(const char *, symbols.vmlinux) },
	{ OPTIONS_SYMBOLS, 0, "kallsyms", "FILE", "a saved kallsyms, or a System.map",
	  set_string, AT(const char *, symbols.kallsyms) },
	{ OPTIONS_SYMBOLS, 0, "debug-dir", "DIR", "look for debug files here too", add_debug_dir },

	{ OPTIONS_GENERAL, 'q', "quiet", NULL, "only the result: no header, footer or progress",
	  set_flag, AT(bool, printer.quiet) },
	{ OPTIONS_GENERAL, 'h', "help", NULL, "this text", print_and_exit },
	{ OPTIONS_GENERAL, 'V', "version", NULL, "the version", print_and_exit },
	{}
};
