// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "util/alloc.h"

void buffer_add(struct buffer *buffer, const char *data, size_t len)
{
	if (!len)
		return;
	if (buffer->size - buffer->len < len) {
		buffer->size = 2 * (buffer->len + len);
		buffer->data = xrealloc(buffer->data, buffer->size);
	}
	memcpy(buffer->data + buffer->len, data, len);
	buffer->len += len;
}

void buffer_puts(struct buffer *buffer, const char *string)
{
	buffer_add(buffer, string, strlen(string));
}

void buffer_putc(struct buffer *buffer, char c)
{
	buffer_add(buffer, &c, 1);
}

void buffer_put_number(struct buffer *buffer, uint64_t value, unsigned int base)
{
	char digits[64];
	size_t at = sizeof(digits);

	do {
		digits[--at] = "0123456789abcdef"[value % base];
		value /= base;
	} while (value);
	buffer_add(buffer, digits + at, sizeof(digits) - at);
}

void buffer_free(struct buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct buffer){};
}
