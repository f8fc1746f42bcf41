// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/detached.h"
#include "util/units.h"

/* Otherwise whoever reads the reader's output would wait for the job too. */
static FILE *keep_only(int fd)
{
	dup2(fd, STDIN_FILENO);
	syscall(SYS_close_range, STDIN_FILENO + 1, ~0U, 0);
	return fdopen(STDIN_FILENO, "w");
}

bool detached_start(struct detached *detached, void (*job)(FILE *out, void *data), void *data)
{
	int ends[2];
	pid_t pid;

	if (!detached_wait(detached, 0) || pipe2(ends, O_CLOEXEC))
		return false;
	pid = fork();
	if (!pid) {
		FILE *out = keep_only(ends[1]);

		if (out) {
			job(out, data);
			fflush(out);
		}
		_exit(0);
	}
	close(ends[1]);
	if (pid < 0) {
		close(ends[0]);
		return false;
	}
	detached->pid = pid;
	detached->fd = ends[0];
	detached->output.len = 0;
	return true;
}

bool detached_wait(struct detached *detached, uint64_t ns)
{
	uint64_t deadline = clock_ns(CLOCK_MONOTONIC) + ns;

	while (detached->pid) {
		int ms = sub_sat(deadline, clock_ns(CLOCK_MONOTONIC)) / NSEC_PER_MSEC;
		int ready = poll(&(struct pollfd){ detached->fd, POLLIN }, 1, ms);
		char chunk[1 << 14];
		ssize_t got;

		if (ready < 0 && errno == EINTR)
			continue;
		if (ready <= 0)
			return false;
		got = read(detached->fd, chunk, sizeof(chunk));
		if (got > 0) {
			buffer_add(&detached->output, chunk, got);
			continue;
		}
		/* The pipe closed as the job exited. */
		waitpid(detached->pid, NULL, 0);
		close(detached->fd);
		detached->pid = 0;
	}
	return true;
}

void detached_free(struct detached *detached)
{
	if (!detached_wait(detached, 0)) {
		kill(detached->pid, SIGKILL);
		close(detached->fd);
	}
	buffer_free(&detached->output);
	*detached = (struct detached){};
}
