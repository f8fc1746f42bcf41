// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>

#include "model/intern.h"
#include "perf/header.h"
#include "symbols/symbols.h"

#define FILE_HEADER_SIZE	104
#define SECTION_SIZE		16
#define MAX_ATTRS		4096
#define MAX_CHANNELS		(1 << 20)
#define MAX_MODULES		4096
#define MAX_NAME		255
#define BUILD_ID_SIZE		20
#define MISC_BUILD_ID_SIZE	BIT(15)
#define KERNEL_NAME		"[kernel.kallsyms]"

enum feature {
	FEATURE_TRACING_DATA	= 1,
	FEATURE_BUILD_ID	= 2,
	FEATURE_HOSTNAME	= 3,
	FEATURE_OSRELEASE	= 4,
	FEATURE_ARCH		= 6,
	FEATURE_NRCPUS		= 7,
	FEATURE_CMDLINE		= 11,
	FEATURE_DIR_FORMAT	= 24,
	FEATURE_CLOCK_DATA	= 29,
};

static struct channel *channel_of(struct header *header, uint64_t id)
{
	return map_value(&header->channels, &id, sizeof(id), sizeof(struct channel));
}

static int add_attr(struct header *header, struct stream *stream, struct cursor bytes,
		    struct cursor ids)
{
	struct perf_event_attr *attr = arena_alloc(&header->channels.arena, sizeof(*attr));

	if (bytes.left < PERF_ATTR_SIZE_VER0)
		return stream_damaged(stream, "an event's attributes have an impossible size");
	if (header->nr_attrs == MAX_ATTRS || header->channels.nr + ids.left / 8 > MAX_CHANNELS)
		return stream_damaged(stream, "there are impossibly many events");
	*array_push(header->attrs, header->nr_attrs) =
		memcpy(attr, bytes.at, min_u64(bytes.left, sizeof(*attr)));
	while (ids.left)
		channel_of(header, take_u64(&ids))->attr = attr;
	return 0;
}

static void add_index(struct header *header, struct cursor *body)
{
	for (uint64_t nr = take_u64(body); nr && !body->overrun; nr--) {
		uint64_t id = take_u64(body), buffer = take_u64(body), cpu = take_u64(body);
		struct channel *channel = map_get(&header->channels, &id, sizeof(id));

		take_u64(body);
		if (channel) {
			*channel = (struct channel){ channel->attr, true, buffer, cpu };
			header->per_thread |= channel->cpu < 0;
		}
	}
}

static const char *keep_name(const char *name, size_t len)
{
	char copy[MAX_NAME + 1];

	snprintf(copy, sizeof(copy), "%.*s", (int)min_u64(len, MAX_NAME), name);
	return string_intern(copy);
}

static const char *keep_build_id(struct cursor bytes, size_t size)
{
	return build_id_text((const unsigned char *)bytes.at,
			     min_u64(min_u64(size, bytes.left), BUILD_ID_SIZE));
}

/* A module is given as "[name]", or as the path of its file. */
static struct kernel_map *map_of(struct header *header, const char *path)
{
	const char *base = strrchr(path, '/');
	char name[MAX_NAME + 1];

	base = base ? base + 1 : path + (*path == '[');
	if (!strncmp(path, KERNEL_NAME, strlen(KERNEL_NAME)) || (*path == '/' && !strstr(base, ".ko")))
		return &header->kernel;
	if (header->modules.nr == MAX_MODULES)
		return NULL;
	snprintf(name, sizeof(name), "%.*s", (int)strcspn(base, ".]"), base);
	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	return map_value(&header->modules, name, strlen(name) + 1, sizeof(struct kernel_map));
}

static bool is_of_kernel(uint16_t misc)
{
	return (misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
}

static void add_build_id(struct header *header, uint16_t misc, struct cursor *body)
{
	struct kernel_map *map;
	struct cursor id;
	size_t size;

	take_u32(body);
	id = take(body, BUILD_ID_SIZE);
	size = take_as(uint8_t, body);
	take(body, 3);
	map = is_of_kernel(misc) ? map_of(header, take_string(body)) : NULL;
	if (map)
		map->build_id = keep_build_id(id, misc & MISC_BUILD_ID_SIZE ? size : BUILD_ID_SIZE);
}

static void add_map(struct header *header, struct record *record)
{
	struct cursor *body = &record->body, id = { "" };
	uint64_t start, size, offset;
	struct kernel_map *map;
	const char *path;

	take_u64(body);
	start = take_u64(body);
	size = take_u64(body);
	offset = take_u64(body);
	if (record->type == PERF_RECORD_MMAP2)
		id = take(body, 32);
	path = take_string(body);
	map = *path == '/' && !strstr(path, ".ko") ? NULL : map_of(header, path);
	if (!map)
		return;
	map->start = start;
	map->size = size;
	if (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		size = take_as(uint8_t, &id);
		take(&id, 3);
		map->build_id = keep_build_id(id, size) ?: map->build_id;
	}
	if (map == &header->kernel && offset) {
		header->anchor = keep_name(path + strlen(KERNEL_NAME), MAX_NAME);
		header->anchor_address = offset;
	}
}

static const char *take_name(struct cursor *body)
{
	struct cursor text = take(body, take_u32(body));

	return keep_name(text.at, strnlen(text.at, text.left));
}

/* Only the command line tells that some events were left out on purpose. */
static void add_command_line(struct header *header, struct cursor *body)
{
	static const char *const filters[] = {
		"--filter", "--exclude-perf", "--cgroup", "--uid", "--overwrite", "--control",
	};

	for (uint32_t nr = take_u32(body); nr && !body->overrun; nr--) {
		struct cursor text = take(body, take_u32(body));
		const char *word = take_string(&text);

		if (!strcmp(word, "--"))
			break;
		for (size_t i = 0; i < ARRAY_SIZE(filters); i++)
			header->filtered |= !strncmp(word, filters[i], strlen(filters[i]));
		if (word[0] == '-' && word[1] != '-')
			header->filtered |= strspn(word + 1, "agzqvNBRT") == strcspn(word + 1, "Gu") &&
					    strpbrk(word, "Gu");
	}
}

static int add_feature(struct header *header, struct stream *stream, uint64_t feature,
		       struct cursor *body)
{
	const char *problem;
	uint64_t wall;

	switch (feature) {
	case FEATURE_TRACING_DATA:
		header->has_tracing_data = true;
		problem = tracing_read(*body, header->layouts);
		return problem ? stream_damaged(stream, problem) : 0;
	case FEATURE_BUILD_ID:
		while (body->left) {
			struct cursor head = take(body, 8), entry;
			uint16_t misc;

			take_u32(&head);
			misc = take_as(uint16_t, &head);
			entry = take(body, take_as(uint16_t, &head) - UINT64_C(8));
			add_build_id(header, misc, &entry);
		}
		break;
	case FEATURE_HOSTNAME:
		header->host = take_name(body);
		break;
	case FEATURE_OSRELEASE:
		header->release = take_name(body);
		break;
	case FEATURE_ARCH:
		header->arch = take_name(body);
		break;
	case FEATURE_NRCPUS:
		take_u32(body);
		header->nr_cpus = take_u32(body);
		break;
	case FEATURE_CMDLINE:
		add_command_line(header, body);
		break;
	case FEATURE_DIR_FORMAT:
		return fail_in(stream, "this is part of a recording made with --threads, which cannot be read; record without it");
	case FEATURE_CLOCK_DATA:
		take_u64(body);
		wall = take_u64(body);
		header->wall_offset = sub_sat(wall, take_u64(body));
		break;
	}
	return body->overrun ? stream_damaged(stream, "a section of the header is too short") : 0;
}

int header_add_record(struct header *header, struct stream *stream, struct record *record)
{
	struct cursor *body = &record->body, attr = *body;

	switch (record->type) {
	case RECORD_ATTR:
		take_u32(&attr);
		attr = take(body, take_u32(&attr));
		return add_attr(header, stream, attr, *body);
	case RECORD_TRACING_DATA:
		return add_feature(header, stream, FEATURE_TRACING_DATA, body);
	case RECORD_FEATURE:
		return add_feature(header, stream, take_u64(body), body);
	case RECORD_BUILD_ID:
		add_build_id(header, record->misc, body);
		break;
	case RECORD_ID_INDEX:
		add_index(header, body);
		break;
	case RECORD_THREAD_MAP:
		header->all_tasks = take_u64(body) == 1 && (int32_t)take_u64(body) == -1;
		break;
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		if (is_of_kernel(record->misc))
			add_map(header, record);
		break;
	}
	return body->overrun ? stream_damaged(stream, "a record is too short for what it holds") : 0;
}

/* Reads the section whose offset and size come next in @from. */
static struct cursor take_section(struct stream *stream, struct cursor *from)
{
	uint64_t offset = take_u64(from), size = take_u64(from);

	stream->offset = offset;
	return from->overrun ? *from : stream_section(stream, offset, size);
}

static int read_attrs(struct header *header, struct stream *stream, struct cursor *from)
{
	uint64_t size = take_u64(from);
	struct cursor attrs = take_section(stream, from);

	/* Copied, since the next section takes its place. */
	attrs.at = arena_memdup(&header->channels.arena, attrs.at, attrs.left);
	while (attrs.left && !attrs.overrun) {
		struct cursor attr = take(&attrs, size - SECTION_SIZE);
		struct cursor ids = take_section(stream, &attrs);

		attrs.overrun |= ids.overrun;
		if (!attrs.overrun && add_attr(header, stream, attr, ids))
			return -1;
	}
	if (attrs.overrun)
		return fail_in(stream, "the recording is cut short or damaged in its list of events");
	return 0;
}

/* After the records comes a table with a section for each bit. */
static int read_features(struct header *header, struct stream *stream, uint64_t bits)
{
	for (uint64_t at = stream->to; bits; bits &= bits - 1, at = add_sat(at, SECTION_SIZE)) {
		struct cursor entry = stream_section(stream, at, SECTION_SIZE);
		struct cursor section = take_section(stream, &entry);

		if (section.overrun)
			header->cut = true;
		else if (add_feature(header, stream, __builtin_ctzll(bits), &section))
			return -1;
	}
	return 0;
}

static int read_sections(struct header *header, struct stream *stream, struct cursor from)
{
	uint64_t size;

	/* Copied, since the next section takes its place. */
	from.at = arena_memdup(&header->channels.arena, from.at, from.left);
	if (read_attrs(header, stream, &from))
		return -1;
	stream->from = take_u64(&from);
	size = take_u64(&from);
	take(&from, SECTION_SIZE);
	/* perf writes the size last, so this is what it leaves when it is killed. */
	if (!size) {
		stream->cut = true;
		return 0;
	}
	stream->to = add_sat(stream->from, size);
	return read_features(header, stream, take_u64(&from));
}

int header_read_file(struct header *header, struct stream *stream)
{
	struct cursor from = stream_section(stream, 0, min_u64(stream->size, FILE_HEADER_SIZE));
	bool swapped = from.left >= 8 && !memcmp(from.at, PERF_MAGIC_SWAPPED, 8);
	uint64_t size;
	int status = 0;

	take(&from, 8);
	size = take_u64(&from);
	if (swapped)
		status = fail_in(stream, "this perf recording is of the other byte order; convert it on a machine like its own, with: lockmod-read record -i");
	else if (size == PIPE_HEADER_SIZE)
		stream->from = size;
	else if (!from.overrun && size != FILE_HEADER_SIZE)
		status = stream_damaged(stream, "the header has an impossible size");
	else if (from.left < FILE_HEADER_SIZE - PIPE_HEADER_SIZE)
		status = fail_in(stream, "the perf recording is cut short inside its header");
	else
		status = read_sections(header, stream, from);
	stream_rewind(stream);
	return status;
}

enum tracepoint header_tracepoint(const struct header *header, const struct perf_event_attr *attr)
{
	enum tracepoint point;

	for (point = 0; point < NR_TRACEPOINTS; point++)
		if (attr->type == PERF_TYPE_TRACEPOINT && header->layouts[point].lock.size &&
		    attr->config == header->layouts[point].id)
			break;
	return point;
}

int header_check(const struct header *header, struct stream *stream)
{
	const uint64_t needed = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_RAW;
	size_t nr[NR_TRACEPOINTS + 1] = {};

	pointers_for_each(attr, header->attrs, header->nr_attrs) {
		enum tracepoint point = header_tracepoint(header, attr);

		nr[point]++;
		if (point == NR_TRACEPOINTS)
			continue;
		if (attr->freq || attr->sample_period > 1)
			return fail_in(stream, "the recording has only a sample of the lock events, which cannot be paired; record without -F and -c");
		if ((attr->sample_type & needed) != needed)
			return fail_in(stream, "the recording's lock events lack their thread, time, CPU or fields; record with: perf lock record");
		if (nr[point] > 1)
			return fail_in(stream, "the recording has lock:%s twice; record it once",
				       tracepoint_names[point]);
	}
	if (nr[CONTENTION_BEGIN] && nr[CONTENTION_END])
		return 0;
	if (nr[CONTENTION_BEGIN] || nr[CONTENTION_END])
		return fail_in(stream, "the recording lacks lock:%s, so its waits have no length; record both events",
			       tracepoint_names[nr[CONTENTION_END] ? CONTENTION_BEGIN : CONTENTION_END]);
	if (!header->has_tracing_data && (header->cut || stream->cut || !header->nr_attrs))
		return fail_in(stream, "the perf recording is cut short before its tracing data, and no lock events can be told in what is left");
	return fail_in(stream, "this perf recording has no lock contention events; record them with: perf record -a -g -e lock:contention_begin -e lock:contention_end");
}

bool header_sees_all(const struct header *header)
{
	size_t nr = 0;

	map_for_each(entry, &header->channels)
		nr += header_tracepoint(header, ((struct channel *)entry->value)->attr) == CONTENTION_END;
	return header->all_tasks && !header->filtered && header->nr_cpus && nr >= header->nr_cpus;
}

void header_free(struct header *header)
{
	free(header->attrs);
	map_free(&header->channels);
	map_free(&header->modules);
}
