// SPDX-License-Identifier: GPL-2.0
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cmd/commands.h"
#include "live/client.h"
#include "live/live.h"
#include "live/spawn.h"
#include "model/source.h"
#include "perf/perf.h"
#include "report/deduce.h"
#include "spool/spool.h"
#include "util/stop.h"

struct input {
	struct source source;
	struct source *inner;
	struct options *options;
	struct time_range range;
	struct clocks ends;		/* of the captures */
	uint64_t now;			/* wall */
	struct clocks seen;		/* so far */
	struct time_filter filter;
	const struct time_range *periods[2];
	size_t nr_periods;
	bool skipped;			/* a spool did not decode all that it has */
};

static void check_locks(void *data)
{
	struct options *options = data;

	array_for_each(name, options->filter.locks.names, options->filter.locks.nr) {
		const char *symbol = arena_printf(&options->printer.scratch, "%.*s",
						  (int)strcspn(name->text, "+"), name->text);

		if (!name->seen && !symbols_exists(&options->symbols, symbol))
			misuse("--lock-filter: no lock or kernel symbol is named '%s'", name->text);
		name->seen = true;
	}
}

void input_check_names(struct options *options)
{
	check_locks(options);
	/* Only the data can tell: a look into cgroupfs could hang on a sick machine. */
	array_for_each(name, options->filter.cgroups.names, options->filter.cgroups.nr)
		if (!name->seen)
			misuse("--cgroup-filter: no wait is in '%s': there is no such cgroup in the v2 hierarchy, nor such a unit, container or pod, or nothing in it waited",
			       name->text + name->may_be_workload);
}

/* A name may be in the part of a spool that was skipped, so it is not surely a mistake. */
static void note_unseen(const char *option, const struct name_list *list)
{
	for (size_t i = 0; i < list->nr; i++)
		if (!list->names[i].seen)
			note("%s: no wait of that time matches '%s'", option, list->names[i].text);
}

/* No batch is too late: a snapshot can hold waits that began long before it. */
static bool wants(struct time_filter *filter, const char *boot, struct reading end)
{
	struct input *input = container_of(filter, struct input, filter);
	struct time_range range = { .latest = clocks_latest(&input->ends, boot) };
	bool wanted = !input->nr_periods;

	for (size_t i = 0; i < input->nr_periods; i++)
		wanted |= end.wall >= range_wall(&range, input->periods[i]->since, end);
	wanted &= end.wall >= range_wall(&range, input->range.since, end);
	input->skipped |= !wanted;
	return wanted;
}

static bool take(struct input *input, struct batch *batch)
{
	const char *boot = origin_boot(batch->origin);
	struct options *options = input->options;
	struct time_range *range = &input->range;

	filter_observe(&options->filter, batch);
	/* Counters have no times, and a monitor would log the same step at each scrape. */
	if (!(options->format->traits & FORMAT_COUNTERS))
		clocks_note_steps(&input->seen, boot, batch);
	input_align(&input->source, batch, range);
	options->until.ns = range_wall(range, range->until, batch_reading(batch));
	return range_apply(range, batch);
}

static int next(struct source *source, struct batch *batch)
{
	struct input *input = container_of(source, struct input, source);
	int status;

	while ((status = source_pull(source, input->inner, batch)) > 0) {
		if (take(input, batch))
			return 1;
		/* Most of a large capture can be out of range, and top must read keys meanwhile. */
		if (input->options->nr_inputs) {
			batch->retry = (struct retry){ -1, 0 };
			return SOURCE_AGAIN;
		}
	}
	if (status || input->options->inputs_follow)
		return status;
	if (input->skipped) {
		note_unseen("--lock-filter", &input->options->filter.locks);
		note_unseen("--cgroup-filter", &input->options->filter.cgroups);
	} else {
		input_check_names(input->options);
	}
	return 0;
}

static void close_input(struct source *source)
{
	struct input *input = container_of(source, struct input, source);

	input->inner->close(input->inner);
	range_free(&input->range);
	clocks_free(&input->ends);
	clocks_free(&input->seen);
	free(input);
}

/* A bit for each kind of moment that the options give. */
static unsigned int moment_kinds(const struct options *options)
{
	unsigned int kinds = BIT(options->since.kind) | BIT(options->until.kind);

	array_for_each(period, options->periods, ARRAY_SIZE(options->periods))
		kinds |= BIT(period->since.kind) | BIT(period->until.kind);
	return kinds & ~BIT(MOMENT_NONE);
}

static struct source *open_path(const struct options *options, const char *path,
				struct clocks *ends, struct time_filter *filter)
{
	struct perf_options perf = { &options->symbols, ends, options->printer.quiet };

	return perf_try_open(path, &perf) ?: spool_or_capture_open(path, ends, filter);
}

const char *input_survey(struct options *options, const char *path)
{
	struct clocks ends __cleanup(clocks_free) = {};
	struct source *source = open_path(options, path, moment_kinds(options) & ~BIT(MOMENT_WALL) ? &ends : NULL,
					  NULL);
	struct batch batch;
	const char *host = input_next(source, &batch) ? string_intern(batch.origin->host) : "";

	source->close(source);
	options->inputs_end = max_u64(options->inputs_end, clocks_end(&ends));
	return host;
}

static struct source *open_captures(struct input *input)
{
	const struct options *options = input->options;
	struct clocks *ends = moment_kinds(options) & ~BIT(MOMENT_WALL) ? &input->ends : NULL;
	struct time_filter *filter = moment_kinds(options) ? &input->filter : NULL;
	struct source **sources __scoped = xcalloc(options->nr_inputs, sizeof(*sources));

	for (size_t i = 0; i < options->nr_inputs; i++) {
		struct stat info;

		/* Ctrl-C reaches the writer too, which then finishes the capture. */
		if (!strcmp(options->inputs[i], "-") && !fstat(STDIN_FILENO, &info) &&
		    S_ISFIFO(info.st_mode))
			stop_catch(SIGINT);
		sources[i] = open_path(options, options->inputs[i], ends, filter);
	}
	return options->nr_inputs > 1 ? capture_merge(sources, options->nr_inputs) : sources[0];
}

/* Before the module is loaded for its sake. */
static void check_command(const char *name)
{
	int error = command_check(name);

	if ((error || strchr(name, '/')) && capture_recognise(name))
		die("cannot run it: " CAPTURE_AS_OPERAND, name, name);
	if (error)
		die("cannot run %s: %s", name, strerror(error));
}

static struct source *open_module(struct options *options, uint32_t parts)
{
	if (options->operands)
		check_command(*options->operands);
	if (options->view.waits != VIEW_LOCKS)
		parts |= LOCKMOD_READ_SLEEP_ROWS | LOCKMOD_READ_SLEEPS | LOCKMOD_READ_BLOCKED |
			 LOCKMOD_READ_BLOCKERS;
	/*
	 * A mistake should show before anything is loaded or run, and early in a long
	 * collection. But reading kallsyms is slow, and must not delay the start.
	 */
	if (options->from_now && (options->operands || access("/sys/module/" LOCKMOD_GENL_NAME, F_OK)))
		check_locks(options);
	else
		schedule_defer(check_locks, options);
	return live_open(&(struct live_options){
		.parts = parts,
		.from_now = options->from_now,
		.duration = options->duration,
		.interval = options->interval,
		.command = options->operands,
		.command_is_scope = !filter_has_target(&options->filter),
		.command_to_stderr = options->output && !strcmp(options->output, "-"),
		.progress = !options->printer.quiet && !options->interval,
		.background = options->background,
		.with_history = options->background && !options->follow,
	});
}

/* For captures, "now" is when the last of them ends. */
static uint64_t find_now(struct input *input)
{
	struct reading *latest = &input->range.latest;

	if (input->options->nr_inputs)
		return input->options->inputs_end ?: clocks_end(&input->ends);
	if ((moment_kinds(input->options) & MOMENTS_RELATIVE) &&
	    client_read_clocks(&latest->monotonic, &latest->wall))
		return latest->wall;
	return clock_ns(CLOCK_REALTIME);
}

/* Returns false if the range is empty. */
static bool set_bounds(struct time_range *range, const struct moment *since,
		       const struct moment *until, uint64_t now)
{
	range->since = (struct bound){ moment_resolve(since, now, 0),
				       BIT(since->kind) & MOMENTS_RELATIVE };
	range->until = (struct bound){ UINT64_MAX };
	/* "now" includes the snapshot that is about to be taken. */
	if (until->kind && (until->kind != MOMENT_AGO || until->ns))
		range->until = (struct bound){ moment_resolve(until, now, range->since.wall),
					       BIT(until->kind) & MOMENTS_RELATIVE };
	/* A capture without a time is empty or unreadable, and will say so itself. */
	return !now || range->since.wall < range->until.wall;
}

static void set_range(struct input *input)
{
	struct options *options = input->options;

	input->now = find_now(input);
	if (!set_bounds(&input->range, &options->since, &options->until, input->now))
		misuse("--since must be earlier than --until");
	options->until = (struct moment){ MOMENT_WALL, input->range.until.wall };
	options->view.until = &options->until.ns;
}

void input_resolve(struct source *source, const struct moment_range *period, const char *name,
		   struct time_range *range)
{
	struct input *input = container_of(source, struct input, source);

	input->periods[input->nr_periods++] = range;
	*range = (struct time_range){ .latest = input->range.latest };
	if (!set_bounds(range, &period->since, &period->until, input->now))
		misuse("--%s: the range must begin before it ends", name);
}

void input_align(struct source *source, const struct batch *batch, struct time_range *range)
{
	const struct input *input = container_of(source, struct input, source);

	if (input->options->nr_inputs)
		range->latest = clocks_latest(&input->ends, origin_boot(batch->origin));
}

/* Adds the names, and all that is deduced. The result owns @source. */
static struct source *refine(const struct options *options, struct source *source)
{
	source = lock_names_source(source);
	if (options->verbatim)
		return symbols_source(source, &options->symbols);
	source = symbols_source(deduce_source(source), &options->symbols);
	return sections_source(source, options->only_waiters);
}

struct source *input_open_path(const struct options *options, const char *path)
{
	return refine(options, open_path(options, path, NULL, NULL));
}

struct source *input_open(struct options *options, uint32_t parts)
{
	struct input *input = xcalloc(1, sizeof(*input));

	input->source.next = next;
	input->source.close = close_input;
	input->filter.wants = wants;
	input->options = options;
	input->inner = options->nr_inputs ? open_captures(input) : open_module(options, parts);
	input->inner = refine(options, input->inner);
	set_range(input);
	return &input->source;
}

int input_try_next(struct source *source, struct batch *batch)
{
	int status = source->next(source, batch);

	if (status < 0 && status != SOURCE_AGAIN)
		die("%s", source->error);
	return status;
}

void input_wait(struct retry retry)
{
	if (retry.fd >= 0)
		poll(&(struct pollfd){ .fd = retry.fd, .events = POLLIN }, 1, -1);
	else
		stop_sleep(retry.timeout);
}

bool input_next(struct source *source, struct batch *batch)
{
	int status;

	while ((status = input_try_next(source, batch)) == SOURCE_AGAIN)
		input_wait(batch->retry);
	return status;
}
