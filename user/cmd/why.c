// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "cmd/commands.h"
#include "model/label.h"
#include "util/escape.h"
#include "why/verdict.h"

#define PLAIN DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_+-.,/:@"

/* For a shell. What output escapes as \xNN comes back from $'...'. */
static const char *quoted(struct arena *arena, const char *word)
{
	bool escaped = strcmp(word, escape_copy(arena, word));
	const char *text = escaped ? "$'" : "'";

	if (*word && !word[strspn(word, PLAIN)])
		return word;
	for (; *word; word++) {
		if (*word == '\'' || (escaped && *word == '\\'))
			text = arena_printf(arena, escaped ? "%s\\%c" : "%s'\\%c'", text, *word);
		else
			text = arena_printf(arena, "%s%c", text, *word);
	}
	return arena_printf(arena, "%s'", escape_copy(arena, text));
}

static const char *with_option(struct arena *arena, const char *text, const char *option,
			       const char *value)
{
	return arena_printf(arena, "%s %s %s", text, option, quoted(arena, value));
}

static const char *with_ids(struct arena *arena, const char *text, const char *option,
			    const struct id_list *list)
{
	for (size_t i = 0; i < list->nr; i++) {
		text = arena_printf(arena, "%s%s%u", text, i ? "," : option, list->ranges[i].first);
		if (list->ranges[i].last != list->ranges[i].first)
			text = arena_printf(arena, "%s-%u", text, list->ranges[i].last);
	}
	return text;
}

/* The options that choose the same source, symbols and tasks, or NULL if it cannot be read again. */
static const char *same_input(struct arena *arena, const struct options *options)
{
	const struct filter *filter = &options->filter;
	const char *text = filter->all && options->nr_inputs ? " -a" : "";
	struct stat info;

	for (size_t i = 0; i < options->nr_inputs; i++) {
		if (!strcmp(options->inputs[i], "-") || stat(options->inputs[i], &info) ||
		    !(S_ISREG(info.st_mode) || S_ISDIR(info.st_mode)))
			return NULL;
		text = with_option(arena, text, "-i", options->inputs[i]);
	}
	if (options->symbols.kallsyms)
		text = with_option(arena, text, "--kallsyms", options->symbols.kallsyms);
	if (options->symbols.vmlinux)
		text = with_option(arena, text, "--vmlinux", options->symbols.vmlinux);
	text = with_ids(arena, text, " -p ", &filter->pids);
	text = with_ids(arena, text, " --tid ", &filter->tids);
	text = with_ids(arena, text, " -C ", &filter->cpus);
	array_for_each(name, filter->cgroups.names, filter->cgroups.nr)
		text = with_option(arena, text, "-G", *name->text ? name->text + name->may_be_workload : "/");
	return text;
}

/* The option that selects the lock of @step, or the locks of its pool. */
static const char *with_lock(struct arena *arena, const char *text, const struct step *step)
{
	const struct subject *subject = &step->edge->subject;
	const struct lock *lock = subject->lock;

	if (step->mixed)
		return text;
	if (lock && lock_name(arena, lock) && (step->nr_locks > 1 || !lock->class))
		return with_option(arena, text, "-L", lock_name(arena, lock));
	if (lock && step->nr_locks == 1)
		return arena_printf(arena, "%s -L %" PRIx64, text, lock_number(lock));
	if (subject->stack && subject->stack->frames[0]->name)
		return with_option(arena, text, "-S", subject->stack->frames[0]->name);
	return text;
}

/* Seconds since the epoch mean the same in every zone. A moment must be exact, a range need not. */
static const char *more_command(struct arena *arena, const struct options *options,
				const struct cause *cause, const char *input)
{
	static const char *const reports[] = {
		[CAUSE_HANG] = "waiters", [CAUSE_BLOCKED] = "waiters",
		[CAUSE_BURST] = "-o --by comm,caller,state -E 10",
		[CAUSE_STEADY] = "-o --by comm,caller,state -E 10",
		[CAUSE_SLEEPS] = "stalls -Y blocked -E 10", [CAUSE_SPINNING] = "spinning -E 10",
	};
	const char *text = arena_printf(arena, "lockmod-read %s%s", reports[cause->kind], input);
	uint64_t until = *options->view.until;

	if (cause_is_open(cause))
		return until == UINT64_MAX ? text :
		       arena_printf(arena, "%s --until @%" PRIu64 ".%09" PRIu64, text,
				    until / NSEC_PER_SEC, until % NSEC_PER_SEC);
	if (edge_is_lock(cause->path.steps[0]->edge))
		text = with_lock(arena, text, cause->path.steps[0]);
	return arena_printf(arena, "%s --since @%" PRIu64 " --until @%" PRIu64, text,
			    cause->since / NSEC_PER_SEC, cause->until / NSEC_PER_SEC + 1);
}

static void print_and_restart(struct options *options, struct graph *graph)
{
	const char *input;
	struct why why;

	graph_finish(graph);
	why_build(&why, graph);
	input = same_input(&why.arena, options);
	for (size_t i = 0; input && i < why.nr; i++)
		why.causes[i].more = more_command(&why.arena, options, &why.causes[i], input);
	options->format->why(&options->printer, &why);
	print_flush(&options->printer);
	why_free(&why);
	graph_free(graph);
	graph_init(graph, &options->view);
}

static void run(struct options *options)
{
	struct intervals intervals __cleanup(intervals_free) = { .length = options->interval };
	struct graph graph;
	const struct report *report = &graph.report;
	struct source *source;
	struct batch batch;

	print_begin(options, options->format->why);
	source = input_open(options, LOCKMOD_READ_WINDOWS | LOCKMOD_READ_STALLS | LOCKMOD_READ_WAITS |
				     LOCKMOD_READ_SUSPECTS | LOCKMOD_READ_BLOCKED | LOCKMOD_READ_SLEEPS);
	graph_init(&graph, &options->view);
	while (input_next(source, &batch)) {
		if (intervals_advance(&intervals, &batch) && report->coverage.has_span)
			print_and_restart(options, &graph);
		graph_add(&graph, &batch);
		if (intervals_complete(&intervals, &batch) && report->coverage.has_span)
			print_and_restart(options, &graph);
		intern_collect();
	}
	if (!options->printer.nr_printed || report->coverage.has_span || open_waits_count(&report->open))
		print_and_restart(options, &graph);
	output_close(options->printer.out);

	graph_free(&graph);
	source->close(source);
}

const struct subcommand why_command = {
	.name = "why",
	.operands = "[[--] COMMAND...]",
	.summary = "the verdict: who waits, for what, behind whom, and why",
	.examples =
		"  lockmod-read why                       what is wrong, now or in the history\n"
		"  lockmod-read why --since 10m -p 812    what held up process 812 lately\n"
		"  lockmod-read why -i /var/lib/lockmod   what happened before a reset\n",
	.formats = "text json",
	.groups = OPTIONS_TIME | OPTIONS_TARGET | OPTIONS_FILTER | OPTIONS_PRINT | OPTIONS_SYMBOLS,
	.run = run,
};
