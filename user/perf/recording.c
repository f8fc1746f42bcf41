// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>

#include "perf/recording.h"

#define MAX_TIME		(UINT64_C(1) << 62)
#define OFF_CPU_TIME		(UINT64_MAX << 32)
#define MAX_GAPS		16384
#define MAX_CGROUPS		65536
#define MAX_CGROUP_PATH		383
#define MISC_LOST_IN_BPF	BIT(15)
/* In common_flags: a hardirq, a softirq or an NMI. */
#define IN_INTERRUPT		0x58
#define READ_FORMAT_LOST	BIT(4)
#define EVENTS_TO_GUESS		4096

struct ring {
	uint64_t last_time;
	uint64_t lost;		/* as the kernel reported it on the way */
	uint64_t lost_in_all;	/* as perf counted it at the end */
};

/* The values of @bits in @format, each of which is a word of a record. */
static uint64_t words(uint64_t format, uint64_t bits)
{
	return __builtin_popcountll(format & bits) * sizeof(uint64_t);
}

/* perf puts the id in the same place for all events. Its own records have none. */
static const struct channel *find_channel(const struct header *header, const struct record *record)
{
	uint64_t format = header->attrs[0]->sample_type, id;
	bool fixed = format & PERF_SAMPLE_IDENTIFIER;
	struct cursor body = record->body;

	if (!fixed && !(format & PERF_SAMPLE_ID))
		return NULL;
	if (record->type != PERF_RECORD_SAMPLE)
		body = take_last(&body, fixed ? sizeof(id) :
				 words(format, PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU));
	else if (!fixed)
		take(&body, words(format, PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
					  PERF_SAMPLE_ADDR));
	id = take_u64(&body);
	return map_get(&header->channels, &id, sizeof(id));
}

/* A sample and the trailer of any other record have these in the same order. */
static void take_identity(struct cursor *body, uint64_t format, struct event *event)
{
	if (format & PERF_SAMPLE_TID) {
		event->tgid = take_u32(body);
		event->tid = take_u32(body);
	}
	if (format & PERF_SAMPLE_TIME)
		event->time = take_u64(body);
	take(body, words(format, PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID));
	if (format & PERF_SAMPLE_CPU) {
		event->cpu = take_u32(body);
		take_u32(body);
	}
}

static void skip_counts(struct cursor *body, uint64_t format)
{
	uint64_t nr = format & PERF_FORMAT_GROUP ? take_u64(body) : 1;

	take(body, words(format, PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
	take_array(body, nr, sizeof(nr) + words(format, PERF_FORMAT_ID | READ_FORMAT_LOST));
}

static void keep_kernel_frames(struct cursor chain, struct event *event)
{
	uint64_t context = PERF_CONTEXT_KERNEL;

	while (chain.left && event->nr_frames < MAX_FRAMES) {
		uint64_t address = take_u64(&chain);

		if (address >= (uint64_t)PERF_CONTEXT_MAX)
			context = address;
		else if (address && context == (uint64_t)PERF_CONTEXT_KERNEL)
			event->frames[event->nr_frames++] = address;
	}
}

/* With no flags it may be one of the locks that a filesystem makes for itself. */
static void add_site(struct recording *recording, const struct event *event, uint64_t address)
{
	if (!event->value || !address || recording->nr_sites == MAX_SITES)
		return;
	for (size_t i = 0; i < recording->nr_sites; i++)
		if (recording->sites[i] == address)
			return;
	recording->sites[recording->nr_sites++] = address;
}

/* Returns whether it is a lock event. */
static bool read_sample(struct recording *recording, const struct perf_event_attr *attr,
			struct cursor *body, struct event *event)
{
	enum tracepoint point = header_tracepoint(&recording->header, attr);
	uint64_t format = attr->sample_type, address;
	struct cursor chain = {}, raw, last;
	const struct layout *layout;

	take(body, words(format, PERF_SAMPLE_IDENTIFIER));
	address = format & PERF_SAMPLE_IP ? take_u64(body) : 0;
	take_identity(body, format, event);
	if (point == NR_TRACEPOINTS || !(format & PERF_SAMPLE_RAW))
		return false;
	take(body, words(format, PERF_SAMPLE_PERIOD));
	if (format & PERF_SAMPLE_READ)
		skip_counts(body, attr->read_format);
	if (format & PERF_SAMPLE_CALLCHAIN)
		chain = take_array(body, take_u64(body), sizeof(uint64_t));
	raw = take(body, take_u32(body));

	layout = &recording->header.layouts[point];
	event->kind = point == CONTENTION_BEGIN ? EVENT_BEGIN : EVENT_END;
	event->in_interrupt = raw_field_value(&raw, layout->context) & IN_INTERRUPT;
	event->pid = raw_field_value(&raw, layout->pid);
	event->lock = raw_field_value(&raw, layout->lock);
	event->value = raw_field_value(&raw, layout->value);
	body->overrun |= raw.overrun;
	if (point == CONTENTION_END)
		return true;

	keep_kernel_frames(chain, event);
	add_site(recording, event, address);
	if ((format & (PERF_SAMPLE_CGROUP | PERF_SAMPLE_AUX)) == PERF_SAMPLE_CGROUP) {
		last = take_last(body, words(format, PERF_SAMPLE_CGROUP | PERF_SAMPLE_DATA_PAGE_SIZE |
						     PERF_SAMPLE_CODE_PAGE_SIZE));
		event->cgroup = take_u64(&last);
	}
	return true;
}

static void read_trailer(const struct perf_event_attr *attr, struct cursor *body, struct event *event)
{
	uint64_t format = attr->sample_type & (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID |
					       PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |
					       PERF_SAMPLE_IDENTIFIER);
	struct cursor trailer = take_last(body, attr->sample_id_all ? words(format, format) : 0);

	take_identity(&trailer, format, event);
}

static void read_task(struct record *record, struct event *event)
{
	struct cursor *body = &record->body;

	event->tgid = take_u32(body);
	if (record->type == PERF_RECORD_COMM) {
		event->kind = record->misc & PERF_RECORD_MISC_COMM_EXEC ? EVENT_EXEC : EVENT_COMM;
		event->tid = take_u32(body);
		snprintf(event->comm, COMM_SIZE, "%s", take_string(body));
		return;
	}
	event->kind = record->type == PERF_RECORD_FORK ? EVENT_FORK : EVENT_EXIT;
	take_u32(body);
	event->tid = take_u32(body);
	event->parent = take_u32(body);
}

static void read_cgroup(struct recording *recording, struct cursor *body)
{
	struct map *cgroups = &recording->cgroups;
	uint64_t id = take_u64(body);
	const char *path = take_string(body);

	if (cgroups->nr < MAX_CGROUPS && !map_get(cgroups, &id, sizeof(id)))
		map_entry(cgroups, &id, sizeof(id))->value =
			arena_printf(&cgroups->arena, "%.*s%s", MAX_CGROUP_PATH, path,
				     strlen(path) > MAX_CGROUP_PATH ? "..." : "");
}

/* The index of the first gap that ends after @time. */
static size_t first_after(const struct gaps *gaps, uint64_t time)
{
	return array_count_up_to(gaps->all, gaps->nr, to, time);
}

/* Too many are joined, which only widens them. */
static void gaps_add(struct gaps *gaps, uint64_t from, uint64_t to)
{
	size_t first, last;

	if (!gaps->all)
		gaps->all = xreallocarray(NULL, MAX_GAPS, sizeof(*gaps->all));
	if (gaps->nr == MAX_GAPS)
		for (gaps->nr = 0; gaps->nr < MAX_GAPS / 2; gaps->nr++)
			gaps->all[gaps->nr] = (struct gap){ gaps->all[2 * gaps->nr].from,
							    gaps->all[2 * gaps->nr + 1].to };
	to = max_u64(to, add_sat(from, 1));
	first = first_after(gaps, from);
	for (last = first; last < gaps->nr && gaps->all[last].from < to; last++) {
		from = min_u64(from, gaps->all[last].from);
		to = max_u64(to, gaps->all[last].to);
	}
	memmove(gaps->all + first + 1, gaps->all + last, (gaps->nr - last) * sizeof(*gaps->all));
	gaps->all[first] = (struct gap){ from, to };
	gaps->nr += 1 + first - last;
}

bool gaps_overlap(const struct gaps *gaps, uint64_t from, uint64_t to)
{
	size_t first = first_after(gaps, from);

	return first < gaps->nr && gaps->all[first].from < to;
}

/*
 * The kernel reports a loss with the next event that fits, so it began after the last
 * that did. One that only perf's final count shows lasted to the end.
 */
static bool read_loss(struct recording *recording, struct ring *ring, struct record *record,
		      struct event *event)
{
	uint64_t before = max_u64(ring->lost, ring->lost_in_all), until = event->time ?: UINT64_MAX;

	if (record->type == PERF_RECORD_LOST) {
		take_u64(&record->body);
		ring->lost = add_sat(ring->lost, take_u64(&record->body));
	} else {
		ring->lost_in_all = add_sat(ring->lost_in_all, take_u64(&record->body));
		if (ring->lost_in_all <= ring->lost)
			return false;
	}
	if (!recording->surveyed) {
		recording->lost = add_sat(recording->lost,
					  max_u64(ring->lost, ring->lost_in_all) - before);
		gaps_add(&recording->gaps, ring->last_time, until);
	}
	event->kind = EVENT_LOSS;
	return true;
}

/* Returns 1 if the record, which is the kernel's, gives an event. */
static int read_event(struct recording *recording, struct record *record, struct event *event)
{
	const struct channel *channel = find_channel(&recording->header, record);
	const struct perf_event_attr *attr = channel ? channel->attr : recording->header.attrs[0];
	uint64_t since;
	struct ring *ring;
	bool found = false;
	uint32_t buffer;

	if (record->type != PERF_RECORD_SAMPLE)
		read_trailer(attr, &record->body, event);
	else if (channel || recording->header.nr_attrs == 1)
		found = read_sample(recording, attr, &record->body, event);
	else
		return stream_damaged(&recording->stream, "a sample is of none of the recorded events");
	if (record->type == PERF_RECORD_LOST_SAMPLES && channel && channel->indexed)
		event->cpu = channel->cpu;
	/* That is how perf marks what it wrote itself, such as the samples of --off-cpu. */
	if (event->cpu == UINT32_MAX)
		event->cpu = 0;
	if (event->time >= OFF_CPU_TIME && !found)
		event->time = 0;
	if (event->cpu >= MAX_CPUS || event->time > MAX_TIME)
		return stream_damaged(&recording->stream, "a record has an impossible CPU or time");

	buffer = recording->header.per_thread && channel ? channel->buffer : event->cpu;
	ring = map_value(&recording->buffers, &buffer, sizeof(buffer), sizeof(*ring));
	since = ring->last_time;
	switch (record->type) {
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		read_task(record, event);
		found = true;
		break;
	case PERF_RECORD_CGROUP:
		read_cgroup(recording, &record->body);
		break;
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		found = !(record->misc & MISC_LOST_IN_BPF) && read_loss(recording, ring, record, event);
		break;
	}
	if (record->body.overrun)
		return stream_damaged(&recording->stream, "a record is too short for what it holds");
	ring->last_time = max_u64(since, event->time);
	recording->last_time = max_u64(recording->last_time, event->time);
	if (event->kind == EVENT_LOSS)
		event->time = since;
	return found;
}

static bool is_event(uint32_t type)
{
	return type == PERF_RECORD_SAMPLE || type == PERF_RECORD_COMM || type == PERF_RECORD_FORK ||
	       type == PERF_RECORD_EXIT || type == PERF_RECORD_CGROUP || type == PERF_RECORD_LOST ||
	       type == PERF_RECORD_LOST_SAMPLES;
}

int recording_next(struct recording *recording, struct event *event)
{
	struct stream *stream = &recording->stream;
	struct record record;
	int status;

	while ((status = stream_next(stream, &record)) > 0) {
		memset(event, 0, offsetof(struct event, frames));
		if (record.type == RECORD_FINISHED_ROUND) {
			event->kind = EVENT_ROUND;
			return 1;
		}
		if (!is_event(record.type))
			status = recording->surveyed ? 0 :
				 header_add_record(&recording->header, stream, &record);
		else if (recording->header.nr_attrs)
			status = read_event(recording, &record, event);
		else
			status = stream_damaged(stream, "an event comes before the list of events");
		if (status)
			break;
	}
	return status;
}

static void start_again(struct recording *recording)
{
	stream_rewind(&recording->stream);
	map_clear(&recording->buffers);
}

/* A begin has six flags, an end has an error number, and both have a kernel address. */
static bool layouts_fit(struct recording *recording)
{
	bool fits = true, seen[NR_TRACEPOINTS] = {};
	struct event event;

	for (int nr = 0; fits && nr < EVENTS_TO_GUESS && recording_next(recording, &event) > 0;) {
		if (event.kind != EVENT_BEGIN && event.kind != EVENT_END)
			continue;
		fits = (int64_t)event.lock < 0 &&
		       (event.kind == EVENT_BEGIN ? event.value < 2 * LCB_F_MUTEX : -event.value < 4096);
		seen[event.kind == EVENT_END] = true;
		nr++;
	}
	start_again(recording);
	recording->nr_sites = 0;
	recording->lost = 0;
	return fits && seen[CONTENTION_BEGIN] && seen[CONTENTION_END];
}

/*
 * The tracing data is at the end of a file, so it is the first thing that a cut takes. Either
 * event may be listed first, and the fields follow a header of 8 bytes, or of 16 in RHEL 9.
 */
static void guess_layouts(struct recording *recording)
{
	struct header *header = &recording->header;
	uint64_t ids[NR_TRACEPOINTS];
	size_t nr = 0;

	for (size_t i = 0; i < header->nr_attrs; i++)
		if (header->attrs[i]->type == PERF_TYPE_TRACEPOINT)
			ids[nr++ % NR_TRACEPOINTS] = header->attrs[i]->config;
	for (int guess = 0; nr == NR_TRACEPOINTS && guess < 4; guess++) {
		uint32_t first = guess % 2, offset = guess < 2 ? 8 : 16;

		for (enum tracepoint point = 0; point < NR_TRACEPOINTS; point++)
			header->layouts[point] = (struct layout){
				ids[point ^ first], { 2, 1 }, { 4, 4 }, { offset, 8 }, { offset + 8, 4 }
			};
		recording->guessed = layouts_fit(recording);
		if (recording->guessed)
			return;
	}
	memset(header->layouts, 0, sizeof(header->layouts));
}

int recording_survey(struct recording *recording)
{
	struct event event;
	int status;

	if (header_read_file(&recording->header, &recording->stream))
		return -1;
	if (!recording->header.has_tracing_data && (recording->header.cut || recording->stream.cut))
		guess_layouts(recording);
	while ((status = recording_next(recording, &event)) > 0)
		;
	start_again(recording);
	recording->surveyed = true;
	return status;
}

void recording_free(struct recording *recording)
{
	stream_uninit(&recording->stream);
	header_free(&recording->header);
	map_free(&recording->cgroups);
	map_free(&recording->buffers);
	free(recording->gaps.all);
}
