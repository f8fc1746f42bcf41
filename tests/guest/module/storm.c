// SPDX-License-Identifier: GPL-2.0
/*
 * usage: storm SECONDS [pipe] [directory] [mmap]
 *
 * A real lock-bound workload: threads fight over one pipe, one directory and their
 * mmap_lock, or over those that are named. Prints the operations done in a second.
 * With 0 seconds it runs until it is killed.
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define THREADS		4
#define PAGES		16
#define NR_FIGHTS	3

static atomic_bool stop;
static atomic_ulong operations;
static int pipe_fds[2], directory;

/* Every thread writes before it reads, so none can block for good. */
static void use_pipe(void)
{
	char data[4096] = {};

	if (write(pipe_fds[1], data, sizeof(data)) < 0 || read(pipe_fds[0], data, sizeof(data)) < 0)
		err(1, "pipe");
}

static void use_directory(void)
{
	char name[16];
	int fd;

	snprintf(name, sizeof(name), "%d", gettid());
	fd = openat(directory, name, O_CREAT | O_WRONLY, 0600);
	if (fd < 0 || close(fd) || unlinkat(directory, name, 0))
		err(1, "directory");
}

static void use_mmap(void)
{
	size_t page = getpagesize();
	char *memory = mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	if (memory == MAP_FAILED)
		err(1, "mmap");
	munmap(memory, PAGES * page);
}

static struct fight {
	const char *name;
	void (*operate)(void);
	pthread_t threads[THREADS];
	bool chosen;
} fights[NR_FIGHTS] = {
	{ .name = "pipe", .operate = use_pipe },
	{ .name = "directory", .operate = use_directory },
	{ .name = "mmap", .operate = use_mmap },
};

static void *fighter(void *arg)
{
	struct fight *fight = arg;
	unsigned long done;

	pthread_setname_np(pthread_self(), fight->name);
	for (done = 0; !stop; done++)
		fight->operate();
	operations += done;
	return NULL;
}

static void choose(const char *name)
{
	for (int i = 0; i < NR_FIGHTS; i++) {
		if (!strcmp(name, fights[i].name)) {
			fights[i].chosen = true;
			return;
		}
	}
	errx(2, "no such fight: %s", name);
}

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
	char path[] = "/dev/shm/storm.XXXXXX";
	struct fight *fight;
	double start;

	if (argc < 2)
		errx(2, "usage: storm SECONDS [pipe] [directory] [mmap]");
	for (int i = 2; i < argc; i++)
		choose(argv[i]);
	if (pipe(pipe_fds) || !mkdtemp(path))
		err(1, "setting up");
	directory = open(path, O_DIRECTORY);

	start = now();
	for (fight = fights; fight < fights + NR_FIGHTS; fight++) {
		fight->chosen |= argc == 2;
		for (int i = 0; fight->chosen && i < THREADS; i++)
			if (pthread_create(&fight->threads[i], NULL, fighter, fight))
				errx(1, "cannot start a thread");
	}
	if (atof(argv[1]) > 0)
		usleep(atof(argv[1]) * 1e6);
	else
		pause();
	stop = true;
	for (fight = fights; fight < fights + NR_FIGHTS; fight++)
		for (int i = 0; fight->chosen && i < THREADS; i++)
			pthread_join(fight->threads[i], NULL);
	printf("%.0f\n", operations / (now() - start));
	return rmdir(path) != 0;
}
