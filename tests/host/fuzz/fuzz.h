/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKMOD_FUZZ_H
#define LOCKMOD_FUZZ_H

#include <stdio.h>

#include "model/model.h"
#include "util/macros.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* With --wrap=exit, the reader's calls of exit() go to the first. */
__noreturn void __wrap_exit(int status);
__noreturn void __real_exit(int status);

/* A file in memory, which lasts as long as the fuzzer. All zeroes is one not yet made. */
struct scratch {
	int fd;
	char path[32];
};

/* Replaces its contents, and returns its path. */
const char *scratch_fill(struct scratch *scratch, const void *data, size_t size);

/* Copies @source into a capture, and closes it. Returns false if the source failed. */
bool save(struct source *source, struct scratch *scratch, bool gzip);

/* Runs lockmod-read on a capture, with the view that @choice picks. It must succeed. */
void report(const char *path, size_t choice);

#endif
