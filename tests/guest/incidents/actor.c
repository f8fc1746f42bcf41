// SPDX-License-Identifier: GPL-2.0
/*
 * usage: actor NAME THREADS PAUSE-MS ACT [ARGUMENT...]
 *
 * A process called NAME, whose threads repeat one of the acts below until it is killed.
 * It creates the file NAME.ready once they have started.
 */
#include <dirent.h>
#include <err.h>
#include <fcntl.h>
#include <net/if.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/vfs.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <linux/rtnetlink.h>

#include "actor.h"

/* Where a server maps its file. */
#define WINDOW		0x200000000L

char **args;
static _Alignas(4096) char data[MIB];
static long pause_ms;
/* What the start of an act leaves for its threads. */
static int shared_fd;
static char *shared_map;
static long shared_size;

long check(long result)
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

/* A name that no other thread uses. */
static const char *own_name(const char *prefix)
{
	static __thread char path[256];

	snprintf(path, sizeof(path), "%s%d", prefix, gettid());
	return path;
}

/* append PREFIX BYTES [sync|flush]: each thread to a file of its own. */
static void append(void)
{
	static __thread int fd;

	fd = fd ?: check(open(own_name(args[0]), O_WRONLY | O_CREAT | O_APPEND, 0600));
	/* The filesystem may fill up. */
	if (write(fd, data, atol(args[1])) < 0)
		check(ftruncate(fd, 0));
	if (args[2] && !strcmp(args[2], "sync"))
		check(fsync(fd));
	else if (args[2])
		check(sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE));
}

/* create PREFIX */
static void create(void)
{
	close(check(creat(own_name(args[0]), 0600)));
	check(unlink(own_name(args[0])));
}

/* mkdir PREFIX */
static void make_directory(void)
{
	check(mkdir(own_name(args[0]), 0700));
	check(rmdir(own_name(args[0])));
}

/* direct DEVICE BYTES */
static void read_direct(void)
{
	static __thread int fd;

	fd = fd ?: check(open(args[0], O_RDONLY | O_DIRECT));
	check(pread(fd, data, atol(args[1]), 0));
}

/* stat PATH */
static void stat_file(void)
{
	check(stat(args[0], &(struct stat){}));
}

/* statfs PATH */
static void stat_filesystem(void)
{
	check(statfs(args[0], &(struct statfs){}));
}

static void stat_entries(int parent, const char *name, int depth)
{
	DIR *dir = fdopendir(check(openat(parent, name, O_RDONLY)));
	struct dirent *entry;

	while ((entry = readdir(dir))) {
		if (depth && entry->d_type == DT_DIR && entry->d_name[0] != '.')
			stat_entries(dirfd(dir), entry->d_name, depth - 1);
		else
			check(fstatat(dirfd(dir), entry->d_name, &(struct stat){}, 0));
	}
	closedir(dir);
}

/* walk DIRECTORY */
static void walk(void)
{
	stat_entries(AT_FDCWD, args[0], 1);
}

/* watch DIRECTORY NUMBER: each new watch visits that many negative dentries. */
static void start_watching(void)
{
	int dir = check(open(args[0], O_RDONLY));
	char name[32];

	for (long i = atol(args[1]); i--; faccessat(dir, name, F_OK, 0))
		snprintf(name, sizeof(name), "n%ld", i);
	shared_fd = check(inotify_init1(0));
}

static void watch(void)
{
	check(inotify_rm_watch(shared_fd, check(inotify_add_watch(shared_fd, args[0], IN_MODIFY))));
	check(read(shared_fd, data, 4096));
}

/* grow MIB: takes that much memory, and gives it back. */
static void grow(void)
{
	long size = atol(args[0]) * MIB;

	check(munmap(memset(map(0, size, MAP_ANONYMOUS, -1), 1, size), size));
}

/* uncache FILE: since a page of it stays mapped, that drains the LRU batches of every CPU. */
static void start_uncaching(void)
{
	shared_fd = check(open(args[0], O_RDONLY));
	data[0] = *(char *)map(0, MIB, 0, shared_fd);
}

static void uncache(void)
{
	posix_fadvise(shared_fd, 0, 0, POSIX_FADV_DONTNEED);
}

/* poll: computes for good, and always has a new page in its CPU's LRU batch. */
static void start_polling(void)
{
	check(prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0));
	shared_map = map(0, 256 * MIB, MAP_ANONYMOUS, -1);
}

static void poll_busily(void)
{
	static long page;

	for (clock_t end = clock() + CLOCKS_PER_SEC / 500; clock() < end;)
		;
	shared_map[page++ * 4096 % (256 * MIB)] = 1;
}

/* thrash FILE: reads pages of it at random, through a mapping. */
static void start_thrashing(void)
{
	shared_fd = check(open(args[0], O_RDONLY));
	shared_size = lseek(shared_fd, 0, SEEK_END);
	shared_map = map(0, shared_size, 0, shared_fd);
}

/* fault HANDLER: reads pages that a process of that name must provide. */
static void start_faulting(void)
{
	check(prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0));
	shared_size = 256 * MIB;
	shared_map = map(0, shared_size, MAP_ANONYMOUS, -1);
	userfault_start(shared_map, shared_size);
}

static void touch_page(void)
{
	data[0] = shared_map[random() % shared_size];
}

static void get_group(void)
{
	getpgid(0);
}

static void set_mtu(void)
{
	static __thread int fd;

	fd = fd ?: check(socket(AF_INET, SOCK_DGRAM, 0));
	check(ioctl(fd, SIOCSIFMTU, &(struct ifreq){ .ifr_name = "lo", .ifr_mtu = 65536 }));
}

static void dump_links(void)
{
	struct {
		struct nlmsghdr header;
		struct ifinfomsg link;
	} request = { .header = { sizeof(request), RTM_GETLINK, NLM_F_REQUEST | NLM_F_DUMP, 0, 0 } };
	int fd = check(socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE));

	check(send(fd, &request, sizeof(request), 0));
	while (recv(fd, data, sizeof(data), MSG_DONTWAIT) > 0)
		;
	close(fd);
}

static void new_network(void)
{
	check(unshare(CLONE_NEWNET));
}

static pid_t fork_as(const char *name)
{
	pid_t child = check(fork());

	if (!child) {
		check(prctl(PR_SET_NAME, name));
		check(prctl(PR_SET_PDEATHSIG, SIGKILL));
		pause();
	}
	return child;
}

/* contain INIT [reap]: puts a second child into the pid namespace of INIT, and then kills INIT. */
static void contain(void)
{
	pid_t init;

	check(unshare(CLONE_NEWPID));
	init = fork_as(args[0]);
	fork_as("exec-probe");
	usleep(200000);
	check(kill(init, SIGKILL));
	while (args[1] && wait(NULL) > 0)
		;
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
	{ "append", append, NULL },
	{ "audit", audit_serve, audit_start },
	{ "audited", get_group, NULL },
	{ "contain", idle, contain },
	{ "create", create, NULL },
	{ "direct", read_direct, NULL },
	{ "fanotify", fanotify_serve, fanotify_start },
	{ "fault", touch_page, start_faulting },
	{ "flock", lock_file, NULL },
	{ "fork", spawn, NULL },
	{ "fuse", fuse_serve, fuse_start },
	{ "grow", grow, NULL },
	{ "idle", idle, NULL },
	{ "interfaces", list_interfaces, NULL },
	{ "links", dump_links, NULL },
	{ "look", look, NULL },
	{ "mkdir", make_directory, NULL },
	{ "move", move, NULL },
	{ "mtu", set_mtu, NULL },
	{ "nbd", nbd_serve, nbd_start },
	{ "netns", new_network, NULL },
	{ "nfs", nfs_serve, nfs_start },
	{ "plug", plug, NULL },
	{ "poll", poll_busily, start_polling },
	{ "read", read_file, NULL },
	{ "rename", rename_file, NULL },
	{ "serve", serve, start_serving },
	{ "slurp", slurp, NULL },
	{ "stat", stat_file, NULL },
	{ "statfs", stat_filesystem, NULL },
	{ "thrash", touch_page, start_thrashing },
	{ "trace", tracer_serve, tracer_start },
	{ "uncache", uncache, start_uncaching },
	{ "unshare", copy_mounts, NULL },
	{ "walk", walk, NULL },
	{ "watch", watch, start_watching },
	{ "write", write_file, NULL },
	{}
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
