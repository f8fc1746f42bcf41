// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/file.h"

/* Returns 0, or else -1 if reading failed and 1 if writing did. */
static int copy(int from, int to)
{
	char data[1 << 16];

	for (;;) {
		ssize_t got = read(from, data, sizeof(data));

		if (!got || (got < 0 && errno != EAGAIN && errno != EINTR))
			return got;
		if (got < 0)
			poll(&(struct pollfd){ .fd = from, .events = POLLIN }, 1, -1);
		for (ssize_t at = 0, done; at < got; at += done > 0 ? done : 0) {
			done = write(to, data + at, got - at);
			if (done < 0 && errno != EINTR)
				return 1;
		}
	}
}

int copy_to_temporary(int from, char *error, size_t size)
{
	const char *dir = *(getenv("TMPDIR") ?: "") ? getenv("TMPDIR") : "/tmp";
	char *path = xasprintf("%s/lockmod-XXXXXX", dir);
	int fd = mkostemp(path, O_CLOEXEC), status = 1;

	if (fd >= 0) {
		unlink(path);
		status = copy(from, fd) ?: lseek(fd, 0, SEEK_SET);
	}
	if (status > 0)
		snprintf(error, size, "cannot keep a copy in %s: %s; set TMPDIR", dir, strerror(errno));
	else if (status)
		snprintf(error, size, "%s", strerror(errno));
	free(path);
	close(from);
	if (status && fd >= 0)
		close(fd);
	return status ? -1 : fd;
}
