/* SPDX-License-Identifier: GPL-2.0 */
/* The little of the protocol buffer encoding that a pprof profile needs. */
#ifndef LOCKMOD_PPROF_WIRE_H
#define LOCKMOD_PPROF_WIRE_H

#include <stdint.h>
#include <stdio.h>

/* Begins as all zeroes. */
struct message {
	unsigned char *bytes;
	size_t size;
};

/* An element of a packed array. */
void wire_varint(struct message *message, uint64_t value);

void wire_number(struct message *message, unsigned int field, uint64_t value);
void wire_string(struct message *message, unsigned int field, const char *string);

/* Adds @inner, a message or a packed array, and frees it. */
void wire_nest(struct message *message, unsigned int field, struct message *inner);

/* Writes @message, and frees it. */
void wire_write_gzip(FILE *out, struct message *message);

#endif
