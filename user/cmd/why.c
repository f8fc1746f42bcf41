// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <string.h>

#include "cmd/commands.h"
#include "model/label.h"
#include "util/escape.h"
#include "why/fleet.h"
#include "why/incidents.h"

#define FOLLOW_INTERVAL	(2 * NSEC_PER_SEC)
/* Each may keep the graph of one host in memory. */
#define FLEET_CAUSES	8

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

	if (options->spool)
		text = with_option(arena, text, "-i", options->spool);
	for (size_t i = 0; i < options->nr_inputs; i++) {
		if (!input_can_be_reread(options->inputs[i]))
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
	bool has_rows = cause->kind == CAUSE_SLEEPS && (cause->origin->probes & LOCKMOD_PROBE_SLEEPS);
	const char *text = arena_printf(arena, "lockmod-read %s%s", has_rows ?
					"-Y blocked --by comm,cause,device -E 10" : reports[cause->kind], input);
	/* An event is read later, when the hang may be over. */
	uint64_t until = options->follow ? cause->end : *options->view.until;

	if (cause_is_open(cause))
		return until == UINT64_MAX ? text :
		       arena_printf(arena, "%s --until @%" PRIu64 ".%09" PRIu64, text,
				    until / NSEC_PER_SEC, until % NSEC_PER_SEC);
	if (edge_is_lock(cause->path.steps[0]->edge))
		text = with_lock(arena, text, cause->path.steps[0]);
	return arena_printf(arena, "%s --since @%" PRIu64 " --until @%" PRIu64, text,
			    cause->since / NSEC_PER_SEC, cause->until / NSEC_PER_SEC + 1);
}

static void suggest_commands(const struct options *options, struct why *why)
{
	const char *input = same_input(&why->arena, options);

	for (size_t i = 0; input && i < why->nr; i++)
		why->causes[i].more = more_command(&why->arena, options, &why->causes[i], input);
}

static void print_and_restart(struct options *options, struct graph *graph)
{
	struct why why;

	graph_finish(graph);
	why_build(&why, graph);
	suggest_commands(options, &why);
	options->format->why(&options->printer, &why);
	print_flush(&options->printer);
	why_free(&why);
	graph_free(graph);
	graph_init(graph, &options->view);
}

static void judge(struct options *options)
{
	struct intervals intervals __cleanup(intervals_free) = { .length = options->interval };
	struct graph graph;
	const struct report *report = &graph.report;
	struct source *source;
	struct batch batch;

	source = input_open(options, READ_VERDICT);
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
	graph_free(&graph);
	source->close(source);
}

static void judge_fleet(struct options *options, const struct host_inputs *hosts, size_t nr_hosts)
{
	struct fleet *fleet = fleet_new(&options->view, options->printer.entries ?: FLEET_CAUSES);
	struct host_inputs all = { options->inputs, options->nr_inputs };
	struct moment until = options->until;

	for (size_t i = 0; i < nr_hosts; i++) {
		struct source *source;
		struct batch batch;

		options->inputs = hosts[i].inputs;
		options->nr_inputs = hosts[i].nr;
		options->inputs_follow = i + 1 < nr_hosts;
		options->until = until;
		source = input_open(options, READ_VERDICT);
		while (input_next(source, &batch)) {
			fleet_add(fleet, &batch);
			intern_collect();
		}
		suggest_commands(options, fleet_judge_host(fleet));
		source->close(source);
	}
	options->inputs = all.inputs;
	options->nr_inputs = all.nr;
	options->format->why(&options->printer, fleet_verdict(fleet));
	print_flush(&options->printer);
	fleet_free(fleet);
}

static void print_event(const struct incident_event *event, void *data)
{
	struct options *options = data;

	suggest_commands(options, event->why);
	options->format->incident(&options->printer, event);
	print_flush(&options->printer);
}

static void follow(struct options *options)
{
	struct incidents *incidents = incidents_new(&options->view, print_event, options);
	struct source *source;
	struct batch batch;

	options->interval = FOLLOW_INTERVAL;
	options->background = true;
	source = input_open(options, READ_VERDICT);
	while (input_next(source, &batch)) {
		incidents_add(incidents, &batch);
		intern_collect();
	}
	incidents_finish(incidents);
	source->close(source);
}

static void run(struct options *options)
{
	struct host_inputs *hosts;
	size_t nr_hosts;

	if (options->spool && (!options->follow || options->nr_inputs))
		misuse("--spool goes with --follow on the running machine; to read a spool, use -i");
	print_begin(options, options->format->why);
	nr_hosts = options->interval || options->follow ? 0 : inputs_by_host(options, &hosts);
	if (options->follow)
		follow(options);
	else if (nr_hosts > 1)
		judge_fleet(options, hosts, nr_hosts);
	else
		judge(options);
	output_close(options->printer.out);
}

const struct subcommand why_command = {
	.name = "why",
	.operands = "[[--] COMMAND...]",
	.summary = "the verdict: who waits, for what, behind whom, and why",
	.examples =
		"  lockmod-read why                       what is wrong, now or in the history\n"
		"  lockmod-read why --since 10m -p 812    what held up process 812 lately\n"
		"  lockmod-read why -i /var/lib/lockmod   what happened before a reset\n"
		"  lockmod-read why -i captures/          one verdict on many hosts\n"
		"  lockmod-read why --follow              each incident, as it begins and ends\n",
	.formats = "text json",
	.groups = OPTIONS_TIME | OPTIONS_TARGET | OPTIONS_FILTER | OPTIONS_WHY | OPTIONS_PRINT |
		  OPTIONS_SYMBOLS,
	.run = run,
};
