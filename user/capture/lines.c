// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "capture/decode.h"
#include "util/msg.h"

#define CHUNK		(1 << 16)
#define MAGIC_SIZE	8
#define BOM		"\xef\xbb\xbf"
#define GZIP_MAGIC	"\x1f\x8b"
#define GZIP_WINDOW	(16 + MAX_WBITS)

#define PERF_DATA "this is a perf.data file; if it is in gzip, pipe it through 'gzip -dc'"
#define UTF16 "this is UTF-16 text; convert it with 'iconv -f UTF-16 -t UTF-8'"

static const struct {
	const char *magic, *message;
} foreign[] = {
	{ "PERFILE2", PERF_DATA },
	{ "2ELIFREP", PERF_DATA },
	{ "\x28\xb5\x2f\xfd", "this is compressed with zstd; pipe it through 'zstd -dc'" },
	{ "\3757zXZ", "this is compressed with xz; pipe it through 'xz -dc'" },
	{ "BZh", "this is compressed with bzip2; pipe it through 'bzip2 -dc'" },
	{ "PK\3\4", "this is a zip archive; unpack it first" },
	{ "\xff\xfe", UTF16 },
	{ "\xfe\xff", UTF16 },
};

static bool starts_with(const char *text, size_t len, const char *prefix)
{
	return len >= strlen(prefix) && !memcmp(text, prefix, strlen(prefix));
}

/* Ctrl-C also reaches the writer of a pipe, which then finishes its capture. */
static ssize_t read_some(struct lines *lines, void *buffer, size_t size)
{
	struct pollfd input = { .fd = lines->fd, .events = POLLIN };

	for (;;) {
		ssize_t got;

		lines->again = lines->nonblocking && poll(&input, 1, 0) <= 0;
		if (lines->again)
			return -1;
		got = read(lines->fd, buffer, size);
		if (got >= 0) {
			lines->bytes_read += got;
			return got;
		}
		if (errno != EAGAIN && errno != EINTR)
			return fail_in(lines, "%s", strerror(errno));
		if (errno == EAGAIN && !lines->nonblocking)
			poll(&input, 1, -1);
	}
}

static ssize_t inflate_some(struct lines *lines, char *buffer, size_t size)
{
	z_stream *zlib = &lines->zlib;

	zlib->next_out = (unsigned char *)buffer;
	zlib->avail_out = size;
	for (;;) {
		ssize_t got;
		int status;

		if (zlib->avail_in)
			lines->in_member = true;
		status = inflate(zlib, Z_SYNC_FLUSH);
		if (status == Z_STREAM_END) {
			lines->in_member = false;
			inflateReset(zlib);
		}
		/* zlib repeats an error, so the text before it can go first. */
		if (zlib->avail_out < size)
			return size - zlib->avail_out;
		if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR)
			return fail_in(lines, "damaged gzip data: %s", zlib->msg ?: zError(status));
		if (zlib->avail_in)
			continue;

		got = read_some(lines, lines->packed, sizeof(lines->packed));
		if (got <= 0) {
			lines->cut = lines->in_member;
			return got;
		}
		zlib->next_in = lines->packed;
		zlib->avail_in = got;
	}
}

static int fill(struct lines *lines, size_t size)
{
	ssize_t got;

	if (lines->start) {
		memmove(lines->text, lines->text + lines->start, lines->end - lines->start);
		lines->end -= lines->start;
		lines->scanned -= lines->start;
		lines->start = 0;
	}
	if (lines->gzip)
		got = inflate_some(lines, lines->text + lines->end, size);
	else
		got = read_some(lines, lines->text + lines->end, size);
	if (got < 0)
		return -1;
	lines->end += got;
	lines->eof = !got;
	return 0;
}

static int fill_magic(struct lines *lines)
{
	while (lines->end < MAGIC_SIZE && !lines->eof)
		if (fill(lines, MAGIC_SIZE))
			return -1;
	return 0;
}

static int identify(struct lines *lines)
{
	if (fill_magic(lines))
		return -1;
	if (!lines->gzip && starts_with(lines->text, lines->end, GZIP_MAGIC)) {
		memcpy(lines->packed, lines->text, lines->end);
		lines->zlib = (z_stream){ .next_in = lines->packed, .avail_in = lines->end };
		if (inflateInit2(&lines->zlib, GZIP_WINDOW) != Z_OK)
			return fail_in(lines, "%s", strerror(ENOMEM));
		lines->gzip = true;
		lines->eof = false;
		lines->end = 0;
		if (fill_magic(lines))
			return -1;
	}
	for (size_t i = 0; i < ARRAY_SIZE(foreign); i++)
		if (starts_with(lines->text, lines->end, foreign[i].magic))
			return fail_in(lines, "%s", foreign[i].message);
	lines->started = true;
	return 0;
}

static int next_raw(struct lines *lines, const char **line, size_t *len)
{
	const char *newline;

	lines->number++;
	for (;;) {
		newline = memchr(lines->text + lines->scanned, '\n', lines->end - lines->scanned);
		lines->scanned = newline ? (size_t)(newline - lines->text) : lines->end;
		if (lines->scanned - lines->start > CAPTURE_MAX_LINE)
			return fail_in(lines, "the line is longer than the limit of %d bytes",
				       CAPTURE_MAX_LINE);
		if (newline || lines->eof)
			break;
		if (fill(lines, CHUNK)) {
			lines->number -= lines->again;
			return -1;
		}
	}
	*line = lines->text + lines->start;
	*len = lines->scanned - lines->start;
	if (!newline && !*len) {
		lines->number--;
		return 0;
	}
	lines->unterminated = !newline;
	lines->scanned += !!newline;
	lines->start = lines->scanned;
	return 1;
}

static bool is_blank(char c)
{
	return c == ' ' || c == '\t' || c == '\r';
}

int lines_next(struct lines *lines, const char **line, size_t *len)
{
	lines->again = false;
	if (!lines->started && identify(lines))
		return -1;
	do {
		int status = next_raw(lines, line, len);

		if (status <= 0)
			return status;
		if (starts_with(*line, *len, GZIP_MAGIC))
			return fail_in(lines, "gzip data follows plain text; give each file its own -i");
		/* On any line, because captures can be concatenated. */
		if (starts_with(*line, *len, BOM)) {
			*line += strlen(BOM);
			*len -= strlen(BOM);
		}
		while (*len && is_blank((*line)[*len - 1]))
			--*len;
		for (; *len && is_blank(**line); ++*line)
			--*len;
	} while (!*len);
	return 1;
}

void lines_init(struct lines *lines, int fd)
{
	*lines = (struct lines){ .fd = fd, .text = xmalloc(CAPTURE_MAX_LINE + CHUNK) };
}

void lines_uninit(struct lines *lines)
{
	if (lines->gzip)
		inflateEnd(&lines->zlib);
	if (lines->fd >= 0)
		close(lines->fd);
	free(lines->text);
}
