// SPDX-License-Identifier: GPL-2.0
/* Tells a recording from a capture, without taking anything out of a pipe. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "capture/capture.h"
#include "model/source.h"
#include "perf/header.h"
#include "perf/perf.h"
#include "util/file.h"

/* Stands in for a pipe's source until its first bytes come. */
struct undecided {
	struct source source;
	struct source *inner;
	int fd;
	char *name;
	struct perf_options options;
};

/* Where a pipe's writer is slow, a few bytes have to do. */
static bool has_magic(const char *start, ssize_t len)
{
	size_t size = min_u64(len, strlen(PERF_MAGIC));

	return len > 0 && (!memcmp(start, PERF_MAGIC, size) || !memcmp(start, PERF_MAGIC_SWAPPED, size));
}

static ssize_t peek(int fd, char *start, size_t size)
{
	ssize_t len = recv(fd, start, size, MSG_PEEK);
	int copy[2];

	if (len >= 0 || pipe2(copy, O_CLOEXEC))
		return len;
	len = tee(fd, copy[1], size, 0);
	len = len > 0 ? read(copy[0], start, len) : len;
	close(copy[0]);
	close(copy[1]);
	return len;
}

/* perf's file format has sections at its end, so only its pipe format can be read as it comes. */
static void decide(struct undecided *input)
{
	struct {
		char magic[8];
		uint64_t size;
	} start = {};
	ssize_t len = peek(input->fd, start.magic, sizeof(start));
	int fd = input->fd;
	char error[256];

	input->fd = -1;
	if (!has_magic(start.magic, len)) {
		input->inner = capture_open_fd(fd, input->name, input->options.clocks);
		return;
	}
	if (input->options.clocks || len != sizeof(start) || start.size != PIPE_HEADER_SIZE)
		fd = copy_to_temporary(fd, error, sizeof(error));
	if (fd < 0)
		snprintf(input->source.error, sizeof(input->source.error), "%.200s: %s", input->name, error);
	else
		input->inner = perf_open(fd, input->name, &input->options);
}

static bool is_readable(int fd, int timeout)
{
	return poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, timeout) > 0;
}

static int undecided_next(struct source *source, struct batch *batch)
{
	struct undecided *input = container_of(source, struct undecided, source);

	if (input->fd >= 0 && !is_readable(input->fd, 0)) {
		batch->retry = (struct retry){ input->fd, UINT64_MAX };
		return SOURCE_AGAIN;
	}
	if (input->fd >= 0)
		decide(input);
	return input->inner ? source_pull(source, input->inner, batch) : -1;
}

static void undecided_close(struct source *source)
{
	struct undecided *input = container_of(source, struct undecided, source);

	if (input->inner)
		input->inner->close(input->inner);
	if (input->fd >= 0)
		close(input->fd);
	free(input->name);
	free(input);
}

static struct source *open_pipe(int fd, const char *name, const struct perf_options *options)
{
	struct undecided *input = xmalloc(sizeof(*input));

	*input = (struct undecided){
		{ undecided_next, undecided_close }, NULL, fd, xstrdup(name), *options
	};
	if (options->clocks) {
		while (!is_readable(fd, -1) && errno == EINTR)
			;
		decide(input);
	}
	return &input->source;
}

static struct source *open_file(int fd, const char *name, const struct perf_options *options)
{
	char magic[8];

	if (pread(fd, magic, sizeof(magic), lseek(fd, 0, SEEK_CUR)) == sizeof(magic) &&
	    has_magic(magic, sizeof(magic)))
		return perf_open(fd, name, options);
	close(fd);
	return NULL;
}

struct source *perf_try_open(const char *path, const struct perf_options *options)
{
	bool is_stdin = !strcmp(path, "-");
	const char *name = is_stdin ? "standard input" : path;
	int fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
	struct stat info = {};
	int data;

	if (fd < 0)
		return NULL;
	fstat(fd, &info);
	if (S_ISFIFO(info.st_mode) || S_ISSOCK(info.st_mode))
		return open_pipe(fd, name, options);
	if (S_ISREG(info.st_mode))
		return open_file(fd, name, options);
	/* This is what --kcore and --threads make. */
	data = openat(fd, "data", O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	close(fd);
	return data < 0 ? NULL : open_file(data, name, options);
}
