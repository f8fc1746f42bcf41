// SPDX-License-Identifier: GPL-2.0
/* Cuts a recording's time into windows, and says what it lacks. */
#include <stdlib.h>
#include <sys/stat.h>

#include "doctor/doctor.h"
#include "model/subject.h"
#include "perf/pairing.h"
#include "perf/perf.h"
#include "util/units.h"

#define WINDOW NSEC_PER_SEC

struct perf_source {
	struct source source;
	char *name;
	struct perf_options options;
	struct recording recording;
	struct order order;
	struct names names;
	struct tally tally;
	struct pairing pairing;
	const struct origin *origin;	/* NULL until the first event that has a time */

	uint64_t start, now;		/* of the window that is filling */
	uint64_t nr_windows, nr_events;
	struct window window;
	struct snapshot snapshot;
	struct batch_store store;	/* only for its pins */
	bool snapshot_due, tally_sent, all_read, done;
};

static int fail(struct perf_source *perf)
{
	return fail_in(&perf->source, "%s: %s", perf->name + sub_sat(strlen(perf->name), 120),
		       perf->recording.stream.error);
}

/* perf's usual clock has no tie to the time of day. The last event was written just now. */
static uint64_t find_wall_offset(const struct recording *recording)
{
	uint64_t wall = clock_ns(CLOCK_REALTIME);
	struct stat info;

	if (recording->surveyed && !fstat(recording->stream.fd, &info))
		wall = info.st_mtim.tv_sec * NSEC_PER_SEC + info.st_mtim.tv_nsec;
	return recording->header.wall_offset ?: sub_sat(wall, recording->last_time);
}

static void note_limits(const struct perf_source *perf)
{
	const struct header *header = &perf->recording.header;

	if (!perf->names.kernel.nr && perf->recording.nr_sites)
		note("%s: there are no symbols for its kernel%s%s, so functions are shown as addresses; give --kallsyms a copy of that host's /proc/kallsyms, or --vmlinux its kernel",
		     perf->name, header->release ? " " : "", header->release ?: "");
	if (!perf->options.quiet && !header->wall_offset)
		note("%s: its times of day are estimates; perf's option -k mono records them", perf->name);
}

static int begin(struct perf_source *perf, uint64_t time)
{
	struct recording *recording = &perf->recording;
	const struct header *header = &recording->header;
	struct origin origin = {
		.host = header->host,
		.release = header->release,
		.arch = header->arch,
		.build_id = header->kernel.build_id,
		.instance = time,
		.stall_min = STALL_MIN,
		.counts_left_out = true,
	};

	if (header_check(header, &recording->stream) ||
	    names_init(&perf->names, recording, perf->options.symbols))
		return -1;
	for (size_t i = 0; i < header->nr_attrs; i++)
		if (header_tracepoint(header, header->attrs[i]) == CONTENTION_BEGIN)
			origin.stack_depth = header->attrs[i]->sample_max_stack;
	perf->pairing.queues.sees_all = header_sees_all(header);
	for (int type = 0; type < LOCKMOD_NR_TYPES; type++)
		origin.blamed_types |= lockmod_type_is(type, LOCKMOD_SPINS) ? BIT(type) : 0;
	origin.blind_spots = perf->names.is_running ? blind_spots() : BLIND_RWSEM_SPIN;
	origin.anchors = names_anchors(&perf->names);
	perf->origin = origin_intern(&origin);
	perf->tally.wall_offset = find_wall_offset(recording);
	perf->start = time;
	perf->now = time;
	note_limits(perf);
	return 0;
}

static void note_losses(struct perf_source *perf)
{
	const struct recording *recording = &perf->recording;
	struct arena *arena = &perf->store.arena;

	if (recording->stream.cut)
		note("%s: warning: the recording is cut short; waits near the cut may be missing or too long, and those open at it are not shown",
		     perf->name);
	if (recording->guessed || (recording->header.cut && !recording->stream.cut))
		note("%s: warning: the sections at the end of the file are cut short or damaged%s",
		     perf->name, recording->guessed ? ", so the lock events were told by their contents" : "");
	if (recording->lost)
		note("%s: warning: perf lost %s, so totals are too low; that also leaves out %s whose end is in doubt. Record with a larger -m",
		     perf->name, count_text(arena, recording->lost, "event"),
		     count_text(arena, perf->pairing.given_up, "wait"));
	if (recording->lost && !recording->surveyed)
		note("%s: warning: a pipe tells of a loss only after it, so some waits may be too long; record to a file",
		     perf->name);
	if (perf->order.overflowed)
		note("%s: warning: the events are too far out of order to sort them all, so some waits may be missing or too long",
		     perf->name);
	if (!perf->nr_events)
		note("%s: the recording has no lock events: no wait was traced while it ran", perf->name);
}

/* Returns 1 with the window that ends at @end. Its snapshot is the next batch. */
static int close_window(struct perf_source *perf, uint64_t end, struct batch *batch)
{
	struct tally *tally = &perf->tally;
	uint64_t wall = add_sat(end, tally->wall_offset);
	uint64_t number = tally->counters[LOCKMOD_COUNTER_SEEN] || tally->nr_rows ? ++perf->nr_windows : 0;

	pairing_list(&perf->pairing, end);
	perf->window = (struct window){
		number, number, perf->start, end, wall, .rows = tally->rows, .nr_rows = tally->nr_rows
	};
	memcpy(perf->window.counters, tally->counters, sizeof(tally->counters));
	perf->snapshot = (struct snapshot){
		.now = end,
		.wall = wall,
		.waits = tally->waits,
		.nr_waits = tally->nr_waits,
		.maybe_left_out = true,
		.serials[WAIT_LOCK].last = tally->last_serial,
	};
	*batch = (struct batch){ perf->origin, &perf->window };
	perf->start = end;
	perf->now = end;
	perf->snapshot_due = true;
	return 1;
}

/* Returns when the window must end for an event at @time to come next, or 0 if it need not. */
static uint64_t window_end(const struct perf_source *perf, uint64_t time)
{
	uint64_t length = sub_sat(time, perf->start);

	if (length < WINDOW)
		return tally_is_full(&perf->tally) ? perf->now : 0;
	return perf->start + (perf->now > perf->start || perf->tally.nr_rows ? WINDOW : length / WINDOW * WINDOW);
}

/* Returns 1 if an event is ready, and otherwise as recording_next() does. */
static int await_event(struct perf_source *perf)
{
	struct event event;

	while (!order_peek(&perf->order) && !perf->all_read) {
		int status = recording_next(&perf->recording, &event);

		if (status < 0)
			return status;
		if (status) {
			order_add(&perf->order, &event);
			continue;
		}
		/* The CPUs that perf had not come to are missing from the last round. */
		if (perf->recording.stream.cut)
			perf->pairing.queues.complete = perf->order.complete;
		order_finish(&perf->order);
		perf->all_read = true;
	}
	return !!order_peek(&perf->order);
}

static bool is_lock_event(const struct event *event)
{
	return event->kind == EVENT_BEGIN || event->kind == EVENT_END;
}

static void use_event(struct perf_source *perf)
{
	const struct event *event = order_peek(&perf->order);

	perf->now = max_u64(perf->now, event->time);
	perf->nr_events += is_lock_event(event);
	pairing_add(&perf->pairing, event);
	order_pop(&perf->order);
}

/* The whole of a pipe's header has come by the first event that has a time. */
static int find_origin(struct perf_source *perf)
{
	int status;

	while ((status = await_event(perf)) > 0) {
		const struct event *event = order_peek(&perf->order);

		if (event->time || is_lock_event(event))
			return begin(perf, event->time);
		use_event(perf);
	}
	return status ?: begin(perf, perf->recording.last_time);
}

static int fill_window(struct perf_source *perf, struct batch *batch)
{
	uint64_t end, last;
	int status;

	while ((status = await_event(perf)) > 0) {
		end = window_end(perf, order_peek(&perf->order)->time);
		if (end)
			return close_window(perf, end, batch);
		use_event(perf);
	}
	if (status)
		return status;
	last = max_u64(perf->now, perf->recording.last_time);
	end = window_end(perf, last);
	if (end && end < last)
		return close_window(perf, end, batch);
	pairing_finish(&perf->pairing, last);
	note_losses(perf);
	perf->done = true;
	return close_window(perf, last, batch);
}

/* The caller may free interned data between any two calls. */
static void pin_window(struct perf_source *perf)
{
	struct window window = { .rows = perf->tally.rows, .nr_rows = perf->tally.nr_rows };
	struct snapshot snapshot = { .waits = perf->tally.waits, .nr_waits = perf->tally.nr_waits };

	batch_store_reset(&perf->store);
	batch_pin(&perf->store, &(struct batch){ .window = &window });
	batch_pin(&perf->store, &(struct batch){ .snapshot = &snapshot });
	pairing_pin(&perf->pairing, &perf->store.pins);
}

static int perf_next(struct source *source, struct batch *batch)
{
	struct perf_source *perf = container_of(source, struct perf_source, source);
	int status;

	if (source->error[0])
		return -1;
	if (perf->snapshot_due) {
		perf->snapshot_due = false;
		*batch = (struct batch){ perf->origin, .snapshot = &perf->snapshot };
		return 1;
	}
	if (perf->done)
		return 0;
	if (perf->tally_sent)
		tally_reset(&perf->tally);
	status = (perf->origin ? 0 : find_origin(perf)) ?: fill_window(perf, batch);
	perf->tally_sent = status > 0;
	pin_window(perf);
	if (status == SOURCE_AGAIN)
		batch->retry = (struct retry){ perf->recording.stream.fd, UINT64_MAX };
	return status == -1 ? fail(perf) : status;
}

static void perf_close(struct source *source)
{
	struct perf_source *perf = container_of(source, struct perf_source, source);

	pairing_uninit(&perf->pairing);
	batch_store_free(&perf->store);
	tally_free(&perf->tally);
	names_uninit(&perf->names);
	order_free(&perf->order);
	recording_free(&perf->recording);
	free(perf->name);
	free(perf);
}

static int add_end(struct perf_source *perf)
{
	uint64_t end = perf->recording.last_time;

	if (find_origin(perf))
		return -1;
	clocks_add(perf->options.clocks, origin_boot(perf->origin),
		   (struct reading){ end, add_sat(end, perf->tally.wall_offset) });
	return 0;
}

struct source *perf_open(int fd, const char *name, const struct perf_options *options)
{
	struct perf_source *perf = xcalloc(1, sizeof(*perf));
	struct stream *stream = &perf->recording.stream;

	perf->source.next = perf_next;
	perf->source.close = perf_close;
	perf->name = xstrdup(name);
	perf->options = *options;
	perf->tally.names = &perf->names;
	pairing_init(&perf->pairing, &perf->recording, &perf->tally);
	stream_init(stream, fd);
	if (stream->base < 0) {
		stream->from = PIPE_HEADER_SIZE;
		stream_rewind(stream);
	} else if (recording_survey(&perf->recording) || (options->clocks && add_end(perf))) {
		fail(perf);
	}
	return &perf->source;
}
