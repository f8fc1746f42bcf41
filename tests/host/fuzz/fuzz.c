// SPDX-License-Identifier: GPL-2.0
/* What the fuzz targets share. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "capture/capture.h"
#include "fuzz.h"

/* The reader's main(), renamed by the Makefile. */
int reader_main(int argc, char **argv);

static const char *const views[] = {
	"contention -v --histogram",
	"contention -t -F p50,p90,p99,share,spin,aborted -k p99",
	"contention -l -x,",
	"contention -ov",
	"contention -ot --format json",
	"contention --lock-cgroup -a -C 0-3 -Y mutex,spinlock",
	"contention --by stack,process,comm,cpu,blocker,host --format json --histogram",
	"contention -I 1s -p 100 -S pipe --since 1h",
	"contention --by type,lock,cgroup -v -x,",
	"contention --format html",
	"contention --format folded",
	"contention -o --format pprof",
	"contention --format prometheus",
	"contention -Y blocked,mutex --by cause,device,lock,stack",
	"contention -Y blocked -o --format html",
	"diff",
	"diff -l --format json",
	"waiters -v",
	"waiters --format json",
	"waiters -x,",
	"why -v",
	"why --format json -p 100",
	"stalls -v",
	"stalls --format json",
	"stalls --follow",
};

const char *scratch_fill(struct scratch *scratch, const void *data, size_t size)
{
	if (!scratch->path[0]) {
		scratch->fd = memfd_create("scratch", 0);
		snprintf(scratch->path, sizeof(scratch->path), "/proc/self/fd/%d", scratch->fd);
	}
	assert(!ftruncate(scratch->fd, 0));
	assert(pwrite(scratch->fd, data, size, 0) == (ssize_t)size);
	return scratch->path;
}

bool save(struct source *source, struct scratch *scratch, bool gzip)
{
	FILE *out = fopen(scratch_fill(scratch, "", 0), "w");
	struct capture_writer *writer = capture_writer_open(out, gzip);
	struct batch batch;
	int status;

	while ((status = source->next(source, &batch)) > 0)
		assert(!capture_write(writer, &batch));
	assert(!status == !source->error[0]);
	assert(!capture_writer_close(writer));
	source->close(source);
	fclose(out);
	return !status;
}

/* Every view is given the capture, so none of them turns to the module. */
void report(const char *path, size_t choice)
{
	const char *view = views[choice % ARRAY_SIZE(views)];
	char line[256], *argv[32], *rest = line;
	int argc = 0;

	snprintf(line, sizeof(line), "lockmod-read %s %s %s", view,
		 strncmp(view, "diff", 4) ? "-i" : path, path);
	while ((argv[argc] = strsep(&rest, " ")))
		argc++;
	assert(!reader_main(argc, argv));
}
