// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "util/escape.h"

const char *escape_copy(struct arena *arena, const char *raw)
{
	size_t size = (strlen(raw) + 1) * ESCAPE_GROWTH;

	return escape_text(arena_alloc(arena, size), size, raw);
}

void put_json_string(struct buffer *out, const char *raw)
{
	buffer_putc(out, '"');
	while (*raw) {
		unsigned int code;
		size_t length = utf8_decode(raw, &code);
		char escape[8];

		if (!length)
			buffer_add(out, escape, sprintf(escape, "\\\\x%02x", (unsigned char)*raw));
		else if (utf8_is_control(code))
			buffer_add(out, escape, sprintf(escape, "\\u%04x", (uint16_t)code));
		else if (code == '"' || code == '\\')
			buffer_add(out, escape, sprintf(escape, "\\%c", code));
		else
			buffer_add(out, raw, length);
		raw += length ?: 1;
	}
	buffer_putc(out, '"');
}
