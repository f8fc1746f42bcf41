// SPDX-License-Identifier: GPL-2.0
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "capture/capture.h"
#include "cmd/input.h"
#include "live/live.h"
#include "report/range.h"
#include "util/msg.h"
#include "util/stop.h"

struct input {
	struct source source;
	struct source *inner;
	struct options *options;
	struct time_range range;
};

static void check_locks(struct options *options)
{
	for (size_t i = 0; i < options->filter.locks.nr; i++) {
		struct filter_name *name = &options->filter.locks.names[i];
		const char *symbol = arena_printf(&options->printer.scratch, "%.*s",
						  (int)strcspn(name->text, "+"), name->text);

		if (!name->seen && !symbols_exists(&options->symbols, symbol))
			misuse("--lock-filter: no lock or kernel symbol is named '%s'", name->text);
		name->seen = true;
	}
}

/* Only the data can tell: a look into cgroupfs could hang on a sick machine. */
static void check_cgroups(const struct name_list *cgroups)
{
	for (size_t i = 0; i < cgroups->nr; i++)
		if (!cgroups->names[i].seen)
			misuse("--cgroup-filter: no wait is in '%s': there is no such cgroup, or nothing in it waited",
			       cgroups->names[i].text);
}

void input_check_names(struct options *options)
{
	check_locks(options);
	check_cgroups(&options->filter.cgroups);
}

static int next(struct source *source, struct batch *batch)
{
	struct input *input = container_of(source, struct input, source);
	int status;

	while ((status = input->inner->next(input->inner, batch)) > 0) {
		filter_observe(&input->options->filter, batch);
		if (range_apply(&input->range, batch))
			return 1;
	}
	if (status < 0) {
		memcpy(source->error, input->inner->error, sizeof(source->error));
		return status;
	}
	input_check_names(input->options);
	return 0;
}

static void close_input(struct source *source)
{
	struct input *input = container_of(source, struct input, source);

	input->inner->close(input->inner);
	range_free(&input->range);
	free(input);
}

static bool depends_on_now(const struct moment *moment)
{
	return moment->kind == MOMENT_AGO || moment->kind == MOMENT_TIME_OF_DAY;
}

/* For captures, "now" is when the last of them ends. */
static struct source *open_captures(const struct options *options, uint64_t *now)
{
	bool need_end = depends_on_now(&options->since) || depends_on_now(&options->until);
	struct source **sources = xcalloc(options->nr_inputs, sizeof(*sources)), *source;

	*now = 0;
	for (size_t i = 0; i < options->nr_inputs; i++) {
		uint64_t end = 0;
		struct stat info;

		/* Ctrl-C reaches the writer too, which then finishes the capture. */
		if (!strcmp(options->inputs[i], "-") && !fstat(STDIN_FILENO, &info) &&
		    S_ISFIFO(info.st_mode))
			stop_catch(SIGINT);
		sources[i] = capture_open(options->inputs[i], need_end, &end);
		*now = max_u64(*now, end);
	}
	source = options->nr_inputs > 1 ? capture_merge(sources, options->nr_inputs) : sources[0];
	free(sources);
	return source;
}

static struct source *open_module(struct options *options, uint32_t parts)
{
	/* A mistake should show before a long collection, not after it. */
	if (options->from_now)
		check_locks(options);
	return live_open(&(struct live_options){
		.parts = parts,
		.from_now = options->from_now,
		.duration = options->duration,
		.interval = options->interval,
		.command = options->operands,
		.command_is_scope = !filter_has_target(&options->filter),
		.command_to_stderr = options->output && !strcmp(options->output, "-"),
		.progress = !options->printer.quiet && !options->interval,
		.note_missed_stalls = options->follow,
	});
}

struct source *input_open(struct options *options, uint32_t parts)
{
	struct input *input = xcalloc(1, sizeof(*input));
	struct time_range *range = &input->range;
	uint64_t now = clock_ns(CLOCK_REALTIME);

	input->source.next = next;
	input->source.close = close_input;
	input->options = options;
	input->inner = options->nr_inputs ? open_captures(options, &now) :
		open_module(options, parts);
	input->inner = symbols_source(input->inner, &options->symbols);

	range->since = moment_resolve(&options->since, now, 0);
	range->until = options->until.kind ? moment_resolve(&options->until, now, range->since) :
					     UINT64_MAX;
	/* A capture without a time is empty or unreadable, and will say so itself. */
	if (now && range->since >= range->until)
		misuse("--since must be earlier than --until");
	options->until = (struct moment){ MOMENT_WALL, range->until };
	return &input->source;
}

bool input_next(struct source *source, struct batch *batch)
{
	int status = source->next(source, batch);

	if (status < 0)
		die("%s", source->error);
	return status;
}
