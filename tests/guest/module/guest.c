// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "guest.h"

#define MAX_CHILDREN 1024

static pid_t children[MAX_CHILDREN];
static unsigned int nr_children;

#define FORMAT(format) ({				\
	va_list args_;					\
	char *text_;					\
							\
	va_start(args_, format);			\
	if (vasprintf(&text_, format, args_) < 0)	\
		err(1, "vasprintf");			\
	va_end(args_);					\
	text_;						\
})

static void use_range(int first, int last)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	for (; first <= last; first++)
		CPU_SET(first, &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus))
		err(1, "sched_setaffinity");
}

void use_cpus(int nr)
{
	use_range(0, nr - 1);
}

void use_cpu(int cpu)
{
	use_range(cpu, cpu);
}

uint64_t now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000ULL + now.tv_nsec / MS;
}

void sleep_ms(unsigned int ms)
{
	usleep(ms * 1000);
}

void give_up_after(uint64_t deadline, const char *what)
{
	if (now_ms() > deadline)
		errx(1, "gave up waiting for: %s", what);
}

static char *read_stream(FILE *stream)
{
	char *text = NULL;
	size_t size;

	return getdelim(&text, &size, '\0', stream) < 0 ? strdup("") : text;
}

char *read_file(const char *path)
{
	FILE *file = fopen(path, "re");
	char *text;

	if (!file)
		err(1, "%s", path);
	text = read_stream(file);
	fclose(file);
	return text;
}

static const char *guest_variable(const char *name)
{
	const char *value = getenv(name);

	if (!value)
		errx(2, "these tests load modules: run them with tests/vm/run");
	return value;
}

bool kernel_has(const char *option)
{
	char line[128];

	snprintf(line, sizeof(line), "\nCONFIG_%s=y\n", option);
	return strstr(read_file(guest_variable("LOCKMOD_CONFIG")), line);
}

bool kernel_is_rt(void)
{
	return !access("/sys/kernel/realtime", F_OK);
}

bool kernel_has_symbol(const char *name)
{
	return *shell("grep -m1 -w %s /proc/kallsyms || :", name);
}

unsigned long kernel_symbol(const char *name)
{
	return strtoul(shell("grep -m1 -w %s /proc/kallsyms", name), NULL, 16);
}

int try_load(const char *module, const char *parameters)
{
	char path[4096];
	int fd, error;

	snprintf(path, sizeof(path), "%s/%s.ko", guest_variable("LOCKMOD_KO"), module);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		err(1, "%s", path);
	error = syscall(SYS_finit_module, fd, parameters, 0) ? errno : 0;
	close(fd);
	return error;
}

static void must_load(const char *module, const char *parameters)
{
	errno = try_load(module, parameters);
	if (errno)
		err(1, "loading %s %s", module, parameters);
}

void load(const char *parameters)
{
	must_load("lockmod", parameters);
}

void unload(const char *module)
{
	guest_variable("LOCKMOD_KO");
	if (syscall(SYS_delete_module, module, O_NONBLOCK) && errno != ENOENT)
		err(1, "unloading %s", module);
}

static void forget(pid_t child)
{
	for (unsigned int i = 0; i < nr_children; i++)
		if (children[i] == child)
			children[i] = children[--nr_children];
}

void finish(pid_t child)
{
	int status;

	if (waitpid(child, &status, 0) < 0 || status)
		errx(1, "child %d failed", child);
	forget(child);
}

void stop(pid_t child)
{
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	forget(child);
}

void guest_reset(void)
{
	char byte;

	/* json-c needs a seed, and the kernel cannot gather its first while a CPU is hogged. */
	if (getrandom(&byte, 1, 0) < 0)
		err(1, "getrandom");
	/* One may be waiting, unkillably, for another. */
	for (unsigned int i = 0; i < nr_children; i++)
		kill(children[i], SIGKILL);
	while (nr_children)
		stop(children[0]);
	unload("lockmod");
	if (access("/dev/lockmod_test", F_OK))
		must_load("lockmod_test", "");
}

static pid_t start_child(void)
{
	pid_t child = fork();

	if (child < 0 || nr_children == MAX_CHILDREN)
		err(1, "fork");
	if (child)
		children[nr_children++] = child;
	else
		prctl(PR_SET_PDEATHSIG, SIGKILL);
	return child;
}

static struct truth run_lmt(const char *command)
{
	int fd = open("/dev/lockmod_test", O_RDWR | O_CLOEXEC);
	struct truth truth = {};
	char result[128] = {};

	if (fd < 0 || write(fd, command, strlen(command)) < 0 ||
	    read(fd, result, sizeof(result) - 1) < 0)
		err(1, "%s", command);
	close(fd);
	if (*result &&
	    sscanf(result, "count=%" SCNu64 " time=%" SCNu64, &truth.count, &truth.time) != 2 &&
	    sscanf(result, "a=%" SCNu64 " b=%" SCNu64 " c=%" SCNu64 " none=%" SCNu64, &truth.a,
		   &truth.b, &truth.c, &truth.none) != 4)
		errx(1, "%s gave %s", command, result);
	return truth;
}

struct truth lmt(const char *format, ...)
{
	char *command = FORMAT(format);
	struct truth truth = run_lmt(command);

	free(command);
	return truth;
}

pid_t lmt_start_on(int cpu, const char *name, const char *command)
{
	pid_t child = start_child();

	if (!child) {
		prctl(PR_SET_NAME, name);
		if (cpu >= 0)
			use_cpu(cpu);
		run_lmt(command);
		_exit(0);
	}
	return child;
}

pid_t lmt_start(const char *name, const char *format, ...)
{
	char *command = FORMAT(format);
	pid_t child = lmt_start_on(-1, name, command);

	free(command);
	return child;
}

static char *read_proc(pid_t pid, const char *name)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
	return read_file(path);
}

char task_state(pid_t pid)
{
	return strrchr(read_proc(pid, "stat"), ')')[2];
}

void await_stack(pid_t pid, const char *function)
{
	AWAIT(task_state(pid) != 'R' && strstr(read_proc(pid, "stack"), function));
}

pid_t lmt_hold(const char *name, const char *options, ...)
{
	uint64_t holders = lmt("holders").count;
	pid_t child = lmt_start(name, "take %s site=a hold_us=-1", FORMAT(options));

	AWAIT(lmt("holders").count > holders);
	await_stack(child, "lmt_site_a");
	return child;
}

pid_t lmt_block(const char *name, const char *options, ...)
{
	pid_t child = lmt_start(name, "take %s site=b", FORMAT(options));

	await_stack(child, "lmt_site_b");
	return child;
}

pid_t shell_start(const char *format, ...)
{
	char *command = FORMAT(format);
	pid_t child = start_child();

	if (!child) {
		execlp("bash", "bash", "-c", command, NULL);
		err(1, "bash");
	}
	free(command);
	return child;
}

char *shell(const char *format, ...)
{
	char *command = FORMAT(format), *output;
	FILE *pipe = popen(command, "re");

	if (!pipe)
		err(1, "%s", command);
	output = read_stream(pipe);
	if (pclose(pipe))
		errx(1, "failed: %s\n%s", command, output);
	free(command);
	return output;
}
