// SPDX-License-Identifier: GPL-2.0
/* Reads the files of a spool one after the other, while the spooler may be at work. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "spool/spool.h"
#include "spool/store.h"
#include "util/msg.h"

/* A snapshot can be a little later than the end of the window that follows it. */
#define ORDER_SLACK NSEC_PER_SEC

/* The times of a file, which holds only one boot. */
struct extent {
	const char *boot;		/* NULL if it has no batch */
	struct reading limit;		/* no batch ends later; all zeroes if unknown */
};

struct spool_reader {
	struct source source;
	char *path;
	int dir;
	struct spool_files list;
	struct time_filter *filter;	/* or NULL */
	struct extent *extents;		/* of each file */
	size_t next;
	struct source *part;
	bool has_batch;
};

static int fail(struct spool_reader *reader, const char *name, const char *cause)
{
	return fail_in(&reader->source, "%.200s%s%s: %s", reader->path, *name ? "/" : "", name, cause);
}

static int open_file(const struct spool_reader *reader, size_t i)
{
	return openat(reader->dir, reader->list.files[i].name, O_RDONLY | O_CLOEXEC);
}

/*
 * A file ends before the next file of its boot begins, by the monotonic clock. The wall clock
 * may have been stepped between the two, so the limit goes by whichever setting was later.
 */
static struct reading limit_before(struct reading first, struct reading next)
{
	int64_t step = clock_step(first, next);

	if (!first.monotonic || next.monotonic < first.monotonic)
		return (struct reading){};
	return (struct reading){ add_sat(next.monotonic, ORDER_SLACK),
				 add_sat(next.wall, ORDER_SLACK + (step < 0 ? -(uint64_t)step : 0)) };
}

/* Reads the first batch of each file and, for @ends, the rest of the last file of each boot. */
static void find_extents(struct spool_reader *reader, struct clocks *ends)
{
	scoped_map next_files = {};

	for (size_t i = reader->list.nr; i--;) {
		struct extent *extent = &reader->extents[i];
		struct reading first, *next;

		extent->boot = capture_find_first(open_file(reader, i), &first);
		if (!extent->boot)
			continue;
		reader->has_batch = true;
		next = map_value(&next_files, &extent->boot, sizeof(extent->boot), sizeof(*next));
		extent->limit = limit_before(first, *next);
		*next = first;
		if (ends && !extent->limit.wall)
			capture_find_ends(open_file(reader, i), ends);
	}
}

/* Leaves reader->part NULL if the file is gone. */
static int open_part(struct spool_reader *reader, size_t i)
{
	char *path __scoped = xasprintf("%s/%s", reader->path, reader->list.files[i].name);
	int fd = open_file(reader, i);

	if (fd < 0 && errno != ENOENT)
		return fail(reader, reader->list.files[i].name, strerror(errno));
	if (fd < 0)
		note("%s: warning: it was rotated away before it could be read", path);
	else
		reader->part = capture_open_part(fd, path, reader->filter);
	return 0;
}

/* Returns 0 after the last file. */
static int open_next(struct spool_reader *reader)
{
	for (; !reader->part; reader->next++) {
		size_t i = reader->next;
		const struct extent *extent = &reader->extents[i];

		if (i == reader->list.nr)
			return reader->has_batch ? 0 :
				fail(reader, "", "this directory is no spool, or has nothing in it yet; 'lockmod-read record --spool' makes one");
		if (reader->filter && reader->list.files[i].size && extent->limit.wall &&
		    !reader->filter->wants(reader->filter, extent->boot, extent->limit))
			continue;
		if (reader->list.files[i].size && open_part(reader, i))
			return -1;
	}
	return 1;
}

static int reader_next(struct source *source, struct batch *batch)
{
	struct spool_reader *reader = container_of(source, struct spool_reader, source);
	int status;

	if (source->error[0])
		return -1;
	while ((status = open_next(reader)) > 0) {
		status = reader->part->next(reader->part, batch);
		if (status > 0) {
			reader->has_batch = true;
			break;
		}
		/* A power cut can leave anything at the end of a file. */
		if (status < 0)
			note("%s; warning: the rest of that file is left out", reader->part->error);
		reader->part->close(reader->part);
		reader->part = NULL;
	}
	return status;
}

static void reader_close(struct source *source)
{
	struct spool_reader *reader = container_of(source, struct spool_reader, source);

	if (reader->part)
		reader->part->close(reader->part);
	spool_files_free(&reader->list);
	free(reader->extents);
	close(reader->dir);
	free(reader->path);
	free(reader);
}

struct source *spool_or_capture_open(const char *path, struct clocks *clocks,
				     struct time_filter *filter)
{
	int dir = strcmp(path, "-") ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1, error;
	struct spool_reader *reader;
	struct source *source;

	if (dir < 0)
		return capture_open(path, clocks);

	reader = xcalloc(1, sizeof(*reader));
	reader->source.next = reader_next;
	reader->source.close = reader_close;
	reader->path = xstrdup(path);
	reader->dir = dir;
	error = spool_files_list(&reader->list, dir);
	if (error)
		fail(reader, "", strerror(-error));
	reader->filter = filter;
	reader->extents = xcalloc(reader->list.nr + 1, sizeof(*reader->extents));
	if (clocks || filter)
		find_extents(reader, clocks);
	source = &reader->source;
	return capture_merge(&source, 1);
}
