// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <limits.h>
#include <string.h>

#include "format/pprof_wire.h"
#include "util/gzip.h"
#include "util/msg.h"
#include "util/output.h"

enum { WIRE_VARINT = 0, WIRE_BYTES = 2 };

void wire_varint(struct buffer *message, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		buffer_putc(message, value | 0x80);
	buffer_putc(message, value);
}

void wire_number(struct buffer *message, unsigned int field, uint64_t value)
{
	wire_varint(message, field << 3 | WIRE_VARINT);
	wire_varint(message, value);
}

static void put_bytes(struct buffer *message, unsigned int field, const void *bytes, size_t size)
{
	wire_varint(message, field << 3 | WIRE_BYTES);
	wire_varint(message, size);
	buffer_add(message, bytes, size);
}

void wire_string(struct buffer *message, unsigned int field, const char *string)
{
	put_bytes(message, field, string, strlen(string));
}

void wire_nest(struct buffer *message, unsigned int field, struct buffer *inner)
{
	put_bytes(message, field, inner->data, inner->len);
	buffer_free(inner);
}

void wire_write_gzip(FILE *out, struct buffer *message)
{
	gzFile file;

	if (message->len > INT_MAX)
		die("the profile is larger than the 2 GiB that its encoding allows; use -E");
	file = gzip_open(out);
	if (gzfwrite(message->data, 1, message->len, file) != message->len || gzclose(file) != Z_OK)
		output_fail(errno);
	buffer_free(message);
}
