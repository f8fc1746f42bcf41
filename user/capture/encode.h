/* SPDX-License-Identifier: GPL-2.0 */
/* Turns the model into the lines of a capture. */
#ifndef LOCKMOD_CAPTURE_ENCODE_H
#define LOCKMOD_CAPTURE_ENCODE_H

#include "capture/schema.h"
#include "model/intern.h"
#include "util/json_writer.h"

struct encoded_list {
	struct json_writer lines;	/* those that are not in the output yet */
	size_t line;			/* where the last of them starts */
	struct json_writer entry;	/* the one being encoded */
	struct map numbers;		/* of the entries that can be referred to */
	size_t nr;
};

/* All zeroes is a new encoder. Its functions append to json.text, which the caller empties. */
struct encoder {
	struct json_writer json;
	int error;		/* -errno once something could not be represented */
	bool warned;
	const struct origin *origin;
	struct encoded_list lists[NR_LISTS];
	struct pins pins;	/* the symbols and stacks that have numbers */
};

void encode_batch(struct encoder *encoder, const struct batch *batch);
void encode_end(struct encoder *encoder);
void encoder_free(struct encoder *encoder);

#endif
