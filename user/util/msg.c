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

/* Allocates nothing, because it reports the lack of memory too. */
void msg_print(enum msg_kind kind, const char *format, ...)
{
	char raw[MESSAGE_SIZE], text[MESSAGE_SIZE * ESCAPE_GROWTH];
	va_list args;
	int width;

	/* A job in the background must not write over the shell's prompt. */
	if (kind == MSG_PROGRESS && tcgetpgrp(STDERR_FILENO) != getpgrp())
		return;
	va_start(args, format);
	vsnprintf(raw, sizeof(raw), format, args);
	va_end(args);
	if (diverted)
		diverted(raw, kind == MSG_FATAL);
	if (diverted && kind != MSG_FATAL)
		return;
	progress_clear();
	width = fprintf(stderr, "lockmod-read: %s%s", escape_text(text, sizeof(text), raw),
			kind == MSG_PROGRESS ? "" : "\n");
	progress_width = kind == MSG_PROGRESS ? width : 0;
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
