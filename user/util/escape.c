// SPDX-License-Identifier: GPL-2.0
#include "util/escape.h"

size_t utf8_decode(const char *string, unsigned int *code)
{
	static const unsigned int smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const unsigned char *byte = (const unsigned char *)string;
	size_t length;

	*code = byte[0];
	if (byte[0] < 0x80)
		return 1;
	if (byte[0] < 0xc0 || byte[0] >= 0xf8)
		return 0;
	length = byte[0] < 0xe0 ? 2 : byte[0] < 0xf0 ? 3 : 4;
	*code &= 0x7f >> length;
	for (size_t i = 1; i < length; i++) {
		if ((byte[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (byte[i] & 0x3f);
	}
	if (*code < smallest[length] || *code > 0x10ffff || (*code >= 0xd800 && *code <= 0xdfff))
		return 0;
	return length;
}

bool utf8_is_control(unsigned int code)
{
	return code < 0x20 || (code >= 0x7f && code < 0xa0) ||
	       code == 0x61c || code == 0x200e || code == 0x200f ||
	       (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

/* Returns the length of the character at @raw, or 0 if its first byte needs escaping. */
static size_t printable(const char *raw)
{
	unsigned int code;
	size_t length = utf8_decode(raw, &code);

	return length && !utf8_is_control(code) ? length : 0;
}

char *escape_text(char *buffer, size_t size, const char *raw)
{
	size_t used = 0;

	while (*raw && used + ESCAPE_GROWTH < size) {
		size_t length = printable(raw);

		memcpy(buffer + used, raw, length);
		used += length ?: (size_t)sprintf(buffer + used, "\\x%02x", (unsigned char)*raw);
		raw += length ?: 1;
	}
	buffer[used] = '\0';
	return buffer;
}

int utf8_count(const char *text)
{
	int count = 0;

	for (; *text; text++)
		count += (*text & 0xc0) != 0x80;
	return count;
}

void put_escaped(FILE *out, const char *raw, const char *also)
{
	while (*raw) {
		size_t length = strchr(also, *raw) ? 0 : printable(raw);

		if (length)
			fwrite_unlocked(raw, 1, length, out);
		else
			fprintf(out, "\\x%02x", (unsigned char)*raw);
		raw += length ?: 1;
	}
}
