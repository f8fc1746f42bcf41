// SPDX-License-Identifier: GPL-2.0
/*
 * usage: actor NAME THREADS PAUSE-MS ACT [ARGUMENT...]
 *
 * A process called NAME, whose threads repeat one of the acts below until it is killed.
 * It creates the file NAME.ready once they have started.
 */
#include <err.h>
#include <fcntl.h>
#include <net/if.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#define MIB		(1L << 20)
/* Where a server maps its file. */
#define WINDOW		0x200000000L

static char **args, data[MIB];
static long pause_ms;

static long check(long result)
{
	if (result < 0)
		err(1, "%s", args[-1]);
	return result;
}

static void *map(long at, long size, int flags, int fd)
{
	return (void *)check((long)mmap((void *)at, size, PROT_READ | PROT_WRITE,
					MAP_PRIVATE | flags, fd, 0));
}

/* serve MIB [FILE]: has that much memory, and FILE at WINDOW. */
static void start_serving(void)
{
	check(prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0));
	map(0, atol(args[0]) * MIB, MAP_ANONYMOUS | MAP_POPULATE, -1);
	if (args[1])
		map(WINDOW, MIB, MAP_FIXED, check(open(args[1], O_RDONLY)));
}

static void serve(void)
{
	check(munmap(map(0, 1, MAP_ANONYMOUS, -1), 1));
}

/* read FILE [OFFSET] */
static void read_file(void)
{
	int fd = check(open(args[0], O_RDONLY));

	check(pread(fd, data, 4096, args[1] ? strtol(args[1], NULL, 0) : 0));
	close(fd);
}

/* write FILE BYTES [sync] */
static void write_file(void)
{
	int fd = check(open(args[0], O_WRONLY | O_CREAT, 0600));

	check(write(fd, data, atol(args[1])));
	if (args[2])
		check(fsync(fd));
	close(fd);
}

/* plug FIFO: splices it into a socket that nobody reads, and so keeps its mutex. */
static void plug(void)
{
	int fifo = check(open(args[0], O_RDWR)), pair[2];

	check(fcntl(fifo, F_SETPIPE_SZ, MIB));
	check(write(fifo, data, MIB));
	check(socketpair(AF_UNIX, SOCK_STREAM, 0, pair));
	check(splice(fifo, NULL, pair[0], NULL, MIB, 0));
}

static void spawn(void)
{
	pid_t child = check(fork());

	if (!child)
		_exit(0);
	check(waitpid(child, NULL, 0));
}

/* move PID CGROUP.PROCS... */
static void move(void)
{
	for (char **path = args + 1; *path; path++) {
		int fd = check(open(*path, O_WRONLY));

		check(write(fd, args[0], strlen(args[0])));
		close(fd);
	}
}

static void list_interfaces(void)
{
	int fd = check(socket(AF_INET, SOCK_DGRAM, 0));

	check(ioctl(fd, SIOCGIFCONF, &(struct ifconf){}));
	close(fd);
}

static void copy_mounts(void)
{
	check(unshare(CLONE_NEWNS));
}

/* rename FILE OTHER */
static void rename_file(void)
{
	check(rename(args[0], args[1]));
	check(rename(args[1], args[0]));
}

/* look DIRECTORY: for a name that is not cached. */
static void look(void)
{
	char path[256];

	snprintf(path, sizeof(path), "%s/%ld", args[0], random());
	if (!access(path, F_OK))
		errx(1, "%s exists", path);
}

/* flock FILE: never lets it go. */
static void lock_file(void)
{
	check(flock(check(open(args[0], O_RDONLY)), LOCK_EX));
	pause();
}

/* slurp FILE: reads the first gigabyte in one call, into the same megabyte of memory. */
static void slurp(void)
{
	static struct iovec pieces[1024];
	int fd = check(open(args[0], O_RDONLY));

	for (int i = 0; i < 1024; i++)
		pieces[i] = (struct iovec){ data, MIB };
	check(readv(fd, pieces, 1024));
	close(fd);
}

static void idle(void)
{
	pause();
}

static const struct act {
	const char *name;
	void (*repeat)(void);
	void (*start)(void);
} acts[] = {
	{ "serve", serve, start_serving }, { "read", read_file, NULL }, { "write", write_file, NULL },
	{ "plug", plug, NULL }, { "fork", spawn, NULL }, { "move", move, NULL },
	{ "interfaces", list_interfaces, NULL }, { "unshare", copy_mounts, NULL },
	{ "rename", rename_file, NULL }, { "look", look, NULL }, { "idle", idle, NULL },
	{ "flock", lock_file, NULL }, { "slurp", slurp, NULL }, {}
}, *act = acts;

static pthread_barrier_t started;

static void *perform(void *unused)
{
	pthread_barrier_wait(&started);
	for (;;) {
		act->repeat();
		if (pause_ms)
			usleep(pause_ms * 1000);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;
	char ready[64];

	while (argc > 4 && act->name && strcmp(act->name, argv[4]))
		act++;
	if (argc < 5 || !act->name)
		errx(2, "usage: actor NAME THREADS PAUSE-MS ACT [ARGUMENT...]");
	pause_ms = atol(argv[3]);
	args = argv + 5;
	check(prctl(PR_SET_NAME, argv[1]));
	if (act->start)
		act->start();
	pthread_barrier_init(&started, NULL, atoi(argv[2]));
	for (int i = 1; i < atoi(argv[2]); i++)
		if (pthread_create(&thread, NULL, perform, NULL))
			errx(1, "cannot start a thread");
	snprintf(ready, sizeof(ready), "%s.ready", argv[1]);
	close(check(creat(ready, 0600)));
	perform(NULL);
}
