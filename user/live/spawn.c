// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <paths.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "live/spawn.h"
#include "util/alloc.h"
#include "util/msg.h"
#include "util/stop.h"

static pid_t command;
static const char *command_name;

int spawn(pid_t *pid, const char *program, char *const *argv, int fd)
{
	posix_spawn_file_actions_t actions;
	int error;

	stop_watch_children();
	posix_spawn_file_actions_init(&actions);
	if (fd >= 0) {
		posix_spawn_file_actions_adddup2(&actions, fd, STDOUT_FILENO);
		posix_spawn_file_actions_adddup2(&actions, fd, STDERR_FILENO);
	}
	error = posix_spawnp(pid, program, &actions, NULL, argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	return error;
}

static int check_program(const char *path)
{
	struct stat info;

	if (stat(path, &info))
		return errno;
	return S_ISREG(info.st_mode) && !eaccess(path, X_OK) ? 0 : EACCES;
}

int command_check(const char *name)
{
	char *dirs __scoped = xstrdup(getenv("PATH") ?: _PATH_DEFPATH), *rest, *dir;
	int error = ENOENT;

	if (strchr(name, '/'))
		return check_program(name);
	for (rest = dirs; error && *name && (dir = strsep(&rest, ":"));) {
		char *path __scoped = xasprintf("%s/%s", *dir ? dir : ".", name);
		int its = check_program(path);

		if (!its || its == EACCES)
			error = its;
	}
	return error;
}

bool command_start(char *const *argv, bool stdout_to_stderr, char *error, size_t size)
{
	int failure;

	if (prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
		failure = errno;
	else
		failure = spawn(&command, argv[0], argv, stdout_to_stderr ? STDERR_FILENO : -1);
	if (failure) {
		command = 0;
		snprintf(error, size, "cannot run %s: %s", argv[0], strerror(failure));
		return false;
	}
	command_name = argv[0];
	atexit(command_stop);
	return true;
}

bool command_running(void)
{
	int status;
	pid_t pid;

	while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
		if (pid != command)
			continue;
		command = 0;
		if (WIFSIGNALED(status) && !stop_requested())
			note("%s was ended by signal %d (%s)", command_name, WTERMSIG(status),
			     strsignal(WTERMSIG(status)));
		else if (WIFEXITED(status) && WEXITSTATUS(status))
			note("%s exited with status %d", command_name, WEXITSTATUS(status));
	}
	return command;
}

void command_stop(void)
{
	if (command)
		kill(command, SIGTERM);
	command = 0;
}
