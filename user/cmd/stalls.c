// SPDX-License-Identifier: GPL-2.0
#include "cmd/commands.h"
#include "prose/waits.h"

#define DEFAULT_THRESHOLD	(100 * NSEC_PER_MSEC)
#define SHORTEST_POLL		(10 * NSEC_PER_MSEC)
#define LONGEST_POLL		(100 * NSEC_PER_MSEC)
/* The search for blocked tasks visits every task. */
#define BLOCKED_POLL		NSEC_PER_SEC
/* A wait is forgotten once it has not been seen for this long. Its stall comes far sooner. */
#define GENERATION		(60 * NSEC_PER_SEC)

/* The waits that --follow has printed, so that one seen open is not printed again as a stall. */
struct follower {
	struct map recent, older;
	uint64_t generation_start;
};

/* Returns whether the wait was known already. */
static bool remember(struct follower *follower, const struct origin *origin,
		     const struct wait *wait)
{
	const struct subject *subject = &wait->subject;
	uint64_t key[] = {
		origin->instance, subject->thread ? subject->thread->tid : 0,
		lock_key(subject).id, wait->start,
	};
	struct map_entry *entry = map_entry(&follower->recent, key, sizeof(key));
	bool known = entry->value || map_get(&follower->older, key, sizeof(key));

	entry->value = follower;
	return known;
}

static void print_new_waits(struct options *options, struct follower *follower,
			    const struct batch *batch, bool ended)
{
	struct wait_list list __cleanup(wait_list_free) = {};

	for_each_wait(wait, batch->snapshot)
		if (wait->ended == ended && (!is_sleep(wait) || options->printer.blocked) &&
		    view_covers(&options->view, batch->origin, wait) &&
		    !remember(follower, batch->origin, wait))
			wait_list_add(&list, &options->view, batch->origin, wait);
	wait_list_sort(&list);
	for_each_kept(kept, &list) {
		options->format->event(&options->printer, kept);
		print_flush(&options->printer);
	}
}

/* Reports dropped stalls each time, and left-out waits only if the last snapshot had none. */
static void note_losses(struct options *options, const struct batch *batch, bool first,
			bool *was_partial)
{
	struct arena *arena = &options->printer.scratch;
	struct machine_waits machine = {
		.origin = batch->origin,
		.omissions = { batch->snapshot->left_out, batch->snapshot->maybe_left_out },
	};
	struct coverage coverage __cleanup(coverage_free) = {};

	coverage_add(&coverage, batch);
	printer_note(dropped_sentence(arena, &coverage, WAIT_LOCK));
	if (options->printer.blocked && (coverage.serials[WAIT_SLEEP].dropped || first))
		printer_note(dropped_sentence(arena, &coverage, WAIT_SLEEP));
	if (!*was_partial)
		printer_note(omissions_sentence(arena, &(struct open_waits){ &machine, 1 }));
	*was_partial = is_partial(machine.omissions);
	arena_reset(arena);
}

static void follow(struct options *options)
{
	uint32_t parts = LOCKMOD_READ_STALLS | LOCKMOD_READ_WAITS;
	uint64_t wanted = options->view.threshold;
	struct follower follower = {};
	bool was_partial = false, first = true;
	struct source *source;
	struct batch batch;

	print_begin(options, options->format->event);
	options->interval = min_u64(max_u64((wanted ?: DEFAULT_THRESHOLD) / 4, SHORTEST_POLL),
				    LONGEST_POLL);
	if (options->printer.blocked) {
		parts |= LOCKMOD_READ_SLEEPS | LOCKMOD_READ_BLOCKED;
		options->interval = BLOCKED_POLL;
	}
	source = input_open(options, parts);
	while (input_next(source, &batch)) {
		uint64_t least = batch.origin->stall_min;

		if (wanted && wanted < least)
			misuse("--threshold cannot be below %s, the shortest stall that the module keeps; lower its parameter stall_ms",
			       duration_text(&options->printer.scratch, least));
		if (!batch.snapshot)
			continue;
		options->view.threshold = wanted ?: max_u64(DEFAULT_THRESHOLD, least);
		note_losses(options, &batch, first, &was_partial);
		first = false;
		print_new_waits(options, &follower, &batch, true);
		print_new_waits(options, &follower, &batch, false);
		if (sub_sat(batch.snapshot->wall, follower.generation_start) >= GENERATION) {
			map_free(&follower.older);
			follower = (struct follower){ {}, follower.recent, batch.snapshot->wall };
		}
		intern_collect();
	}
	map_free(&follower.recent);
	map_free(&follower.older);
	source->close(source);
}

static void print_and_restart(struct options *options, struct coverage *coverage,
			      struct wait_list *stalls)
{
	if (options->filter.types == BIT(TYPE_BLOCKED))
		coverage->serials[WAIT_LOCK].dropped = 0;
	wait_list_sort(stalls);
	options->format->stalls(&options->printer, coverage, stalls);
	print_flush(&options->printer);
	wait_list_free(stalls);
	intern_collect();
	for (int class = 0; class < NR_WAIT_CLASSES; class++)
		coverage->serials[class].dropped = 0;
	options->printer.nr_sleeps = 0;
}

static void list(struct options *options)
{
	struct coverage coverage __cleanup(coverage_free) = {};
	struct wait_list stalls = {};
	struct source *source;
	struct batch batch;

	print_begin(options, options->format->stalls);
	source = input_open(options, LOCKMOD_READ_STALLS | LOCKMOD_READ_SLEEPS);
	while (input_next(source, &batch)) {
		if (!batch.snapshot)
			continue;
		coverage_add(&coverage, &batch);
		for_each_wait(wait, batch.snapshot) {
			if (!wait->ended || !view_covers(&options->view, batch.origin, wait))
				continue;
			if (is_sleep(wait) && !options->printer.blocked)
				options->printer.nr_sleeps++;
			else
				wait_list_add(&stalls, &options->view, batch.origin, wait);
		}
		if (options->interval)
			print_and_restart(options, &coverage, &stalls);
	}
	if (!options->printer.nr_printed)
		print_and_restart(options, &coverage, &stalls);
	source->close(source);
}

static void run(struct options *options)
{
	if (options->follow)
		follow(options);
	else
		list(options);
	output_close(options->printer.out);
}

const struct subcommand stalls_command = {
	.name = "stalls",
	.operands = "[[--] COMMAND...]",
	.summary = "the longest single waits, and when",
	.examples =
		"  lockmod-read stalls --since 1h                   the last hour's\n"
		"  lockmod-read stalls --follow --threshold 100ms   each one as it happens\n"
		"  lockmod-read stalls -Y blocked                   long sleeps in state D\n",
	.formats = "text csv json",
	.groups = OPTIONS_TIME | OPTIONS_TARGET | OPTIONS_FILTER | OPTIONS_WAITS | OPTIONS_FOLLOW |
		  OPTIONS_PRINT | OPTIONS_SYMBOLS,
	.run = run,
};
