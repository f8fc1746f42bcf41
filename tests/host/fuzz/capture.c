// SPDX-License-Identifier: GPL-2.0
/* Whatever reads as a capture can be saved without loss, redacted, merged and reported on. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "../capture/describe.h"
#include "capture/capture.h"
#include "fuzz.h"

static char *describe(const char *path)
{
	struct source *source = capture_open(path, NULL);
	struct batch batch;
	size_t len;
	char *text;
	FILE *out = open_memstream(&text, &len);

	while (source->next(source, &batch) > 0) {
		describe_origin(out, batch.origin);
		describe_batch(out, &batch);
	}
	source->close(source);
	fclose(out);
	return text;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct scratch input, copy, merged;
	struct source *sources[2];
	char *before, *after;
	struct clocks clocks = {};

	/* Even after an error, the copy has the batches that came before it. */
	save(capture_open(scratch_fill(&input, data, size), &clocks), &copy, size % 16 == 0);
	clocks_free(&clocks);
	before = describe(input.path);
	after = describe(copy.path);
	assert(!strcmp(before, after));
	if (*after) {
		report(copy.path, size);
		sources[0] = capture_open(copy.path, NULL);
		sources[1] = capture_open(copy.path, NULL);
		assert(save(redact_source(capture_merge(sources, 2)), &merged, false));
	}
	free(before);
	free(after);
	return 0;
}
