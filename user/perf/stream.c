// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "model/model.h"
#include "perf/header.h"
#include "util/msg.h"

#define CHUNK		(128 << 10)
/* A busy pipe runs dry all the time, and each return to the caller has a cost. */
#define PATIENCE_MS	10

int stream_damaged(struct stream *stream, const char *what)
{
	return fail_in(stream, "the recording is damaged at byte %" PRIu64 ": %s",
		       stream->offset, what);
}

static struct cursor unread(const struct backlog *backlog)
{
	return (struct cursor){ backlog->data + backlog->start, backlog->end - backlog->start };
}

/* Returns room for a chunk. So memory follows the bytes that came, not the sizes they claim. */
static char *make_room(struct backlog *backlog)
{
	if (backlog->start) {
		backlog->end -= backlog->start;
		memmove(backlog->data, backlog->data + backlog->start, backlog->end);
		backlog->start = 0;
	}
	if (backlog->end + CHUNK > backlog->size) {
		backlog->size = 2 * backlog->end + CHUNK;
		backlog->data = xrealloc(backlog->data, backlog->size);
	}
	return backlog->data + backlog->end;
}

static int read_more(struct stream *stream)
{
	size_t size = min_u64(CHUNK, sub_sat(stream->to, stream->read_offset));
	char *room = make_room(&stream->raw);
	struct pollfd input = { .fd = stream->fd, .events = POLLIN };
	ssize_t got = 0;

	if (stream->base < 0) {
		if (poll(&input, 1, PATIENCE_MS) <= 0)
			return SOURCE_AGAIN;
		got = read(stream->fd, room, size);
	} else if (stream->read_offset < stream->size) {
		got = pread(stream->fd, room, size, stream->base + stream->read_offset);
	}
	if (got < 0)
		return errno == EAGAIN || errno == EINTR ? SOURCE_AGAIN :
		       fail_in(stream, "%s", strerror(errno));
	stream->raw.end += got;
	stream->read_offset += got;
	return got > 0;
}

/* One zstd frame runs through all the compressed records, and splits the records inside it. */
static int unpack_more(struct stream *stream)
{
	ZSTD_outBuffer out = { make_room(&stream->plain), CHUNK };
	size_t status;

	stream->zstd = stream->zstd ?: ZSTD_createDStream();
	if (!stream->zstd)
		return fail_in(stream, "%s", strerror(ENOMEM));
	status = ZSTD_decompressStream(stream->zstd, &out, &stream->packed);
	if (ZSTD_isError(status))
		return fail_in(stream, "the compressed data at byte %" PRIu64 " is damaged: %s",
			       stream->offset, ZSTD_getErrorName(status));
	stream->plain.end += out.pos;
	stream->draining = stream->packed.pos < stream->packed.size || out.pos == out.size;
	return 0;
}

/* Returns 0 if the next record is not all there yet. */
static int split_record(struct stream *stream, struct backlog *backlog, struct record *record)
{
	struct cursor rest = unread(backlog);
	uint16_t size;

	record->type = take_u32(&rest);
	record->misc = take_as(uint16_t, &rest);
	size = take_as(uint16_t, &rest);
	if (rest.overrun)
		return 0;
	if (size < sizeof(struct perf_event_header))
		return stream_damaged(stream, "a record is shorter than its header");
	if (!record->type || record->type > UINT8_MAX)
		return stream_damaged(stream, "a record has an impossible type");
	record->body = take(&rest, size - sizeof(struct perf_event_header));
	if (record->type == RECORD_TRACING_DATA && !rest.overrun) {
		uint32_t extra = take_u32(&record->body);

		if (extra > MAX_SECTION)
			return stream_damaged(stream, "the tracing data has an impossible size");
		record->body = take(&rest, extra);
	}
	if (rest.overrun)
		return 0;
	backlog->start = backlog->end - rest.left;
	return 1;
}

static int finish(struct stream *stream)
{
	bool partial = unread(&stream->raw).left || unread(&stream->plain).left || stream->to_skip;

	if (partial && stream->read_offset == stream->to)
		return stream_damaged(stream, "a record runs past the end of the data");
	stream->cut |= partial || (stream->to != UINT64_MAX && stream->read_offset < stream->to);
	return 0;
}

static int next_raw(struct stream *stream, struct record *record)
{
	for (;;) {
		size_t skipped = min_u64(stream->to_skip, unread(&stream->raw).left);
		int status;

		stream->raw.start += skipped;
		stream->to_skip -= skipped;
		stream->offset = stream->read_offset - unread(&stream->raw).left;
		status = split_record(stream, &stream->raw, record);
		if (status)
			return status;
		status = read_more(stream);
		if (status <= 0)
			return status ?: finish(stream);
	}
}

int stream_next(struct stream *stream, struct record *record)
{
	for (;;) {
		int status = split_record(stream, &stream->plain, record);
		struct cursor packed;

		if (status)
			return status;
		if (stream->draining) {
			if (unpack_more(stream))
				return -1;
			continue;
		}
		status = next_raw(stream, record);
		if (status <= 0)
			return status;
		if (record->type == RECORD_AUXTRACE)
			stream->to_skip = take_u64(&record->body);
		if (record->type != RECORD_COMPRESSED && record->type != RECORD_COMPRESSED2)
			return 1;
		packed = record->body;
		if (record->type == RECORD_COMPRESSED2)
			packed = take(&record->body, take_u64(&record->body));
		if (packed.overrun)
			return stream_damaged(stream, "compressed data runs past the end of its record");
		stream->packed = (struct ZSTD_inBuffer_s){ packed.at, packed.left };
		stream->draining = packed.left;
	}
}

struct cursor stream_section(struct stream *stream, uint64_t offset, uint64_t size)
{
	if (size <= MAX_SECTION && add_sat(offset, size) <= stream->size) {
		stream->section = xrealloc(stream->section, size);
		if (pread(stream->fd, stream->section, size, stream->base + offset) == (ssize_t)size)
			return (struct cursor){ stream->section, size };
	}
	return (struct cursor){ "", 0, true };
}

void stream_rewind(struct stream *stream)
{
	ZSTD_freeDStream(stream->zstd);
	stream->zstd = NULL;
	stream->draining = false;
	stream->raw.start = stream->raw.end;
	stream->plain.start = stream->plain.end;
	stream->read_offset = stream->base < 0 ? 0 : stream->from;
	stream->to_skip = stream->from - stream->read_offset;
}

void stream_init(struct stream *stream, int fd)
{
	struct stat info;

	*stream = (struct stream){ .fd = fd, .base = -1, .to = UINT64_MAX };
	if (!fstat(fd, &info) && S_ISREG(info.st_mode)) {
		stream->base = lseek(fd, 0, SEEK_CUR);
		stream->size = sub_sat(info.st_size, stream->base);
	}
	make_room(&stream->raw);
	make_room(&stream->plain);
}

void stream_uninit(struct stream *stream)
{
	ZSTD_freeDStream(stream->zstd);
	free(stream->raw.data);
	free(stream->plain.data);
	free(stream->section);
	if (stream->fd >= 0)
		close(stream->fd);
}
