/* SPDX-License-Identifier: GPL-2.0 */
/* The little of the protocol buffer encoding that a pprof profile needs. */
#ifndef LOCKMOD_PPROF_WIRE_H
#define LOCKMOD_PPROF_WIRE_H

#include <stdio.h>

#include "util/buffer.h"

/* An element of a packed array. */
void wire_varint(struct buffer *message, uint64_t value);

void wire_number(struct buffer *message, unsigned int field, uint64_t value);
void wire_string(struct buffer *message, unsigned int field, const char *string);

/* Adds @inner, a message or a packed array, and frees it. */
void wire_nest(struct buffer *message, unsigned int field, struct buffer *inner);

/* Writes @message, and frees it. */
void wire_write_gzip(FILE *out, struct buffer *message);

#endif
