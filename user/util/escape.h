/* SPDX-License-Identifier: GPL-2.0 */
/* Names are arbitrary bytes. These functions make text of them. */
#ifndef LOCKMOD_ESCAPE_H
#define LOCKMOD_ESCAPE_H

#include "util/alloc.h"
#include "util/buffer.h"
#include "util/utf8.h"

/* As escape_text(), into @arena. */
const char *escape_copy(struct arena *arena, const char *raw);

/* Writes a quoted JSON string. Only invalid UTF-8 becomes \xNN; the rest is kept. */
void put_json_string(struct buffer *out, const char *raw);

#endif
