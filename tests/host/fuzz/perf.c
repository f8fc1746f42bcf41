// SPDX-License-Identifier: GPL-2.0
/* Whatever reads as a perf recording makes a capture that is valid, and can be reported on. */
#include <assert.h>
#include <fcntl.h>

#include "capture/capture.h"
#include "fuzz.h"
#include "model/intern.h"
#include "perf/perf.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct symbol_options symbols;
	static struct scratch input, copy, again;
	struct clocks clocks = {};
	struct perf_options options = { &symbols, size % 2 ? &clocks : NULL };
	int fd = open(scratch_fill(&input, data, size), O_RDONLY);

	if (save(perf_open(fd, "input", &options), &copy, false)) {
		assert(save(capture_open(copy.path, NULL), &again, false));
		report(copy.path, size);
	}
	clocks_free(&clocks);
	intern_collect();
	return 0;
}
