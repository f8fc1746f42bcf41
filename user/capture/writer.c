// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <zlib.h>

#include "capture/capture.h"
#include "capture/encode.h"

#define GZIP_WINDOW	(16 + MAX_WBITS)
#define GZIP_MEMORY	8

struct capture_writer {
	FILE *out;
	int error;
	bool gzip;
	z_stream zlib;
	struct encoder encoder;
};

static int put_bytes(FILE *out, const void *data, size_t size)
{
	errno = 0;
	if (fwrite(data, 1, size, out) != size || fflush(out))
		return errno ? -errno : -EIO;
	return 0;
}

static int put_deflated(struct capture_writer *writer, const struct buffer *text, int flush)
{
	z_stream *zlib = &writer->zlib;
	unsigned char packed[1 << 14];
	int error;

	if (text->len > UINT_MAX)
		return -EFBIG;
	zlib->next_in = (unsigned char *)text->data;
	zlib->avail_in = text->len;
	do {
		zlib->next_out = packed;
		zlib->avail_out = sizeof(packed);
		deflate(zlib, flush);
		error = put_bytes(writer->out, packed, sizeof(packed) - zlib->avail_out);
	} while (!error && !zlib->avail_out);
	return error;
}

static int put_encoded(struct capture_writer *writer, int flush)
{
	struct buffer *text = &writer->encoder.json.text;

	if (writer->encoder.error)
		writer->error = writer->encoder.error;
	else if (writer->gzip)
		writer->error = put_deflated(writer, text, flush);
	else
		writer->error = put_bytes(writer->out, text->data, text->len);
	text->len = 0;
	return writer->error;
}

struct capture_writer *capture_writer_open(FILE *out, bool gzip)
{
	struct capture_writer *writer = xcalloc(1, sizeof(*writer));

	writer->out = out;
	writer->gzip = gzip;
	if (gzip && deflateInit2(&writer->zlib, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW,
				 GZIP_MEMORY, Z_DEFAULT_STRATEGY) != Z_OK)
		writer->error = -ENOMEM;
	return writer;
}

int capture_write(struct capture_writer *writer, const struct batch *batch)
{
	if (writer->error)
		return writer->error;
	encode_batch(&writer->encoder, batch);
	return put_encoded(writer, Z_SYNC_FLUSH);
}

int capture_writer_close(struct capture_writer *writer)
{
	int error = writer->error;

	if (!error) {
		encode_end(&writer->encoder);
		error = put_encoded(writer, Z_FINISH);
	}
	if (writer->gzip)
		deflateEnd(&writer->zlib);
	encoder_free(&writer->encoder);
	free(writer);
	return error;
}
