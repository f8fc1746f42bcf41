// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "util/escape.h"
#include "util/msg.h"

#define MESSAGE_SIZE 1024

static int progress_width;
static void (*diverted)(const char *text, bool fatal);

void msg_divert(void (*listener)(const char *text, bool fatal))
{
	diverted = listener;
}

void progress_clear(void)
{
	if (progress_width)
		fprintf(stderr, "\r%*s\r", progress_width, "");
	progress_width = 0;
}

/* Allocates nothing, because it reports the lack of memory too. Returns the length. */
__printf(1, 0) static int say(const char *format, va_list args, const char *end, bool fatal)
{
	char raw[MESSAGE_SIZE], text[MESSAGE_SIZE * ESCAPE_GROWTH];

	vsnprintf(raw, sizeof(raw), format, args);
	if (diverted)
		diverted(raw, fatal);
	if (diverted && !fatal)
		return 0;
	progress_clear();
	return fprintf(stderr, "lockmod-read: %s%s", escape_text(text, sizeof(text), raw), end);
}

void note(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say(format, args, "\n", false);
	va_end(args);
}

void exit_saying(int status, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say(format, args, "\n", true);
	va_end(args);
	exit(status);
}

int set_error(char *error, size_t size, const char *format, ...)
{
	char message[MESSAGE_SIZE];
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	snprintf(error, size, "%s", message);
	return -1;
}

void progress(const char *format, ...)
{
	va_list args;

	/* A job in the background must not write over the shell's prompt. */
	if (tcgetpgrp(STDERR_FILENO) != getpgrp())
		return;
	va_start(args, format);
	progress_width = say(format, args, "", false);
	va_end(args);
}
