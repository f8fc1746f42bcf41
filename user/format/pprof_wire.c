// SPDX-License-Identifier: GPL-2.0
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "format/pprof_wire.h"
#include "util/alloc.h"
#include "util/msg.h"

enum { WIRE_VARINT = 0, WIRE_BYTES = 2 };

static void put_byte(struct message *message, unsigned char byte)
{
	*array_push(message->bytes, message->size) = byte;
}

void wire_varint(struct message *message, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		put_byte(message, value | 0x80);
	put_byte(message, value);
}

void wire_number(struct message *message, unsigned int field, uint64_t value)
{
	wire_varint(message, field << 3 | WIRE_VARINT);
	wire_varint(message, value);
}

static void put_bytes(struct message *message, unsigned int field, const void *bytes, size_t size)
{
	wire_varint(message, field << 3 | WIRE_BYTES);
	wire_varint(message, size);
	for (size_t i = 0; i < size; i++)
		put_byte(message, ((const unsigned char *)bytes)[i]);
}

void wire_string(struct message *message, unsigned int field, const char *string)
{
	put_bytes(message, field, string, strlen(string));
}

void wire_nest(struct message *message, unsigned int field, struct message *inner)
{
	put_bytes(message, field, inner->bytes, inner->size);
	free(inner->bytes);
	*inner = (struct message){};
}

void wire_write_gzip(FILE *out, struct message *message)
{
	z_stream stream = { .next_in = message->bytes, .avail_in = message->size };
	unsigned char chunk[16384];

	if (message->size > INT_MAX)
		die("the profile is larger than the 2 GiB that its encoding allows; use -E");
	/* 16 more window bits ask for a gzip header. */
	if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + 16, 8,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		die("out of memory");
	for (int status = Z_OK; status == Z_OK;) {
		stream.next_out = chunk;
		stream.avail_out = sizeof(chunk);
		status = deflate(&stream, Z_FINISH);
		fwrite(chunk, 1, sizeof(chunk) - stream.avail_out, out);
	}
	deflateEnd(&stream);
	free(message->bytes);
}
