// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>

#include "capture/capture.h"
#include "capture/encode.h"
#include "util/gzip.h"

struct capture_writer {
	FILE *out;
	gzFile gzip;		/* NULL for plain text */
	int error;
	struct encoder encoder;
};

static bool put_text(struct capture_writer *writer, const struct buffer *text, int flush)
{
	if (writer->gzip)
		return gzfwrite(text->data, 1, text->len, writer->gzip) == text->len &&
		       gzflush(writer->gzip, flush) == Z_OK;
	return fwrite(text->data, 1, text->len, writer->out) == text->len && !fflush(writer->out);
}

static int put_encoded(struct capture_writer *writer, int flush)
{
	struct buffer *text = &writer->encoder.json.text;

	errno = 0;
	if (writer->encoder.error)
		writer->error = writer->encoder.error;
	else if (!put_text(writer, text, flush))
		writer->error = errno ? -errno : -EIO;
	text->len = 0;
	return writer->error;
}

struct capture_writer *capture_writer_open(FILE *out, bool gzip)
{
	struct capture_writer *writer = xcalloc(1, sizeof(*writer));

	writer->out = out;
	writer->gzip = gzip ? gzip_open(out) : NULL;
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
	if (writer->gzip && gzclose(writer->gzip) != Z_OK && !error)
		error = -errno;
	encoder_free(&writer->encoder);
	free(writer);
	return error;
}
