// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/msg.h"
#include "util/output.h"
#include "util/stop.h"

#define MAX_LINKS	40
#define UNIQUE		"XXXXXX"

static const char *name;
static char *target;
static char temporary[PATH_MAX], partial[PATH_MAX];
static int temporary_fd = -1;
static _Atomic off_t committed;

void output_fail(int error)
{
	/* The reader of the pipe has all that it wants, as head(1) does. */
	if (error == EPIPE && !target)
		exit(EXIT_FAILURE);
	die("cannot write %s: %s", name, strerror(error));
}

/* Returns where what was committed now is, or NULL. A signal handler may call it. */
static const char *abandon_temporary(void)
{
	if (!*temporary)
		return NULL;
	if (!committed) {
		unlink(temporary);
		return NULL;
	}
	/* Closed, so that the flush at exit adds nothing. */
	if (!ftruncate(temporary_fd, committed))
		close(temporary_fd);
	return rename(temporary, partial) ? temporary : partial;
}

static void on_early_exit(void)
{
	const char *kept = abandon_temporary();

	if (kept)
		note("what was written until then is in %s", kept);
}

static void on_fatal_signal(int number)
{
	abandon_temporary();
	signal(number, SIG_DFL);
	raise(number);
}

static void on_write_signal(int number)
{
}

/* Unlike ignoring a signal, catching it does not pass on to COMMAND. */
static void catch_if_default(int number, void (*handler)(int))
{
	struct sigaction action;

	if (!sigaction(number, NULL, &action) && action.sa_handler == SIG_DFL)
		signal(number, handler);
}

static int directory_length(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 - path : 0;
}

/*
 * Returns the file that @path leads to, which need not exist, or NULL if it is
 * reached through a descriptor, as /dev/stdout is, and so must not be replaced.
 */
static char *follow_links(const char *path)
{
	char *file = xstrdup(path), link[PATH_MAX];
	struct stat proc, info;
	bool has_proc = !stat("/proc/self", &proc);

	for (int i = 0; i < MAX_LINKS && !lstat(file, &info) && S_ISLNK(info.st_mode); i++) {
		ssize_t length = readlink(file, link, sizeof(link) - 1);
		char *next = NULL;

		if (length > 0 && !(has_proc && info.st_dev == proc.st_dev))
			next = xasprintf("%.*s%.*s", *link == '/' ? 0 : directory_length(file),
					 file,
					 (int)length, link);
		free(file);
		file = next;
		if (!file)
			break;
	}
	return file;
}

static int open_temporary(mode_t mode, const struct stat *old)
{
	mode_t mask = umask(0);
	int fd;

	umask(mask);
	if (old && access(target, W_OK))
		return -1;
	atexit(on_early_exit);
	catch_if_default(SIGHUP, on_fatal_signal);
	catch_if_default(SIGINT, on_fatal_signal);
	catch_if_default(SIGQUIT, on_fatal_signal);
	catch_if_default(SIGTERM, on_fatal_signal);

	snprintf(temporary, sizeof(temporary), "%.*s.lockmod-" UNIQUE,
		 directory_length(target), target);
	fd = mkostemp(temporary, O_CLOEXEC);
	if (fd < 0) {
		*temporary = '\0';
		return -1;
	}
	temporary_fd = fd;
	snprintf(partial, sizeof(partial), "%s.partial-%s", target,
		 temporary + strlen(temporary) - strlen(UNIQUE));
	/* Some file systems have no permissions, and the file is private already. */
	fchmod(fd, mode & (old ? old->st_mode : ~mask));
	return fd;
}

/* A regular file loses the permissions that @mode lacks, if it is the user's to change. */
static int open_in_place(const char *path, mode_t mode, const struct stat *old)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode);

	if (fd >= 0 && S_ISREG(old->st_mode))
		fchmod(fd, mode & old->st_mode);
	return fd;
}

/* Otherwise a file or socket would take a closed one's number, and get its output. */
static void reserve_standard_descriptors(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/", O_PATH | O_CLOEXEC);
}

/* Notes to the same file would be written over the report, unless both share an offset. */
static int open_descriptor(const char *path, const struct stat *file)
{
	struct stat notes;

	if (!fstat(STDERR_FILENO, &notes) && notes.st_dev == file->st_dev &&
	    notes.st_ino == file->st_ino)
		return fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
	return open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
}

FILE *output_open(const char *path, mode_t mode, bool in_place)
{
	struct stat old = {};
	bool exists;
	FILE *out;
	int fd;

	reserve_standard_descriptors();
	catch_if_default(SIGPIPE, on_write_signal);
	catch_if_default(SIGXFSZ, on_write_signal);
	if (!path || !strcmp(path, "-")) {
		name = "standard output";
		return stdout;
	}

	name = path;
	exists = !stat(path, &old);
	if (!exists && (errno != ENOENT || !*path))
		output_fail(errno);
	target = follow_links(path);
	if (!target)
		fd = open_descriptor(path, &old);
	else if (in_place || (exists && !S_ISREG(old.st_mode)))
		fd = open_in_place(path, mode, &old);
	else
		fd = open_temporary(mode, exists ? &old : NULL);
	out = fd < 0 ? NULL : fdopen(fd, "w");
	if (!out)
		output_fail(errno);
	return out;
}

void output_flush(FILE *out)
{
	/* After an earlier failure, errno is still that write's unless this one fails too. */
	if (fflush(out) || ferror(out))
		output_fail(errno ?: EIO);
}

void output_commit(FILE *out)
{
	output_flush(out);
	if (*temporary)
		committed = lseek(temporary_fd, 0, SEEK_CUR);
}

const char *output_close(FILE *out)
{
	const char *saved = name;

	output_commit(out);
	if (out == stdout)
		return saved;
	temporary_fd = -1;
	/* No fsync(): on a sick machine it could wait for ever. */
	if (fclose(out))
		output_fail(errno);
	if (*temporary && stop_hung_up() && !access(target, F_OK)) {
		saved = partial;
		note("hung up, so %s is left as it was, and the result is in %s", name, partial);
	}
	if (*temporary && rename(temporary, saved == partial ? partial : target))
		output_fail(errno);
	*temporary = '\0';
	committed = 0;
	free(target);
	target = NULL;
	return saved;
}

gzFile gzip_open(FILE *out)
{
	int fd = fcntl(fileno(out), F_DUPFD_CLOEXEC, 0);
	gzFile file = fd < 0 ? NULL : gzdopen(fd, "w");

	if (!file)
		die("cannot write gzip: %s", strerror(errno));
	return file;
}
