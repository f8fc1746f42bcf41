/* SPDX-License-Identifier: GPL-2.0 */
/* Text that grows, and is not terminated. All zeroes is an empty buffer. */
#ifndef LOCKMOD_BUFFER_H
#define LOCKMOD_BUFFER_H

#include "util/macros.h"

struct buffer {
	char *data;
	size_t len, size;
};

void buffer_add(struct buffer *buffer, const char *data, size_t len);
void buffer_puts(struct buffer *buffer, const char *string);
void buffer_putc(struct buffer *buffer, char c);
void buffer_put_number(struct buffer *buffer, uint64_t value, unsigned int base);
void buffer_free(struct buffer *buffer);

#endif
