// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "doctor/doctor.h"
#include "live/spawn.h"
#include "lockmod.h"
#include "util/msg.h"
#include "util/stop.h"

static pid_t command;
static const char *command_name;

/* Output goes to @fd, unless that is negative. Returns 0 or an errno value. */
static int spawn(pid_t *pid, const char *program, char *const *argv, int fd)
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

/* Keeps the last line, which is the conclusion. Closes @fd. */
static void read_complaint(int fd, char *text, int size)
{
	FILE *in = fdopen(fd, "r");

	while (in && fgets(text, size, in))
		text[strcspn(text, "\n")] = '\0';
	if (in)
		fclose(in);
	else
		close(fd);
}

bool load_module(char *error, size_t size)
{
	char *const argv[] = { "modprobe", LOCKMOD_GENL_NAME, NULL };
	char complaint[256] = "modprobe failed";
	int fds[2], status = -1, failure;
	pid_t pid;

	if (pipe2(fds, O_CLOEXEC))
		die("cannot make a pipe: %s", strerror(errno));
	failure = spawn(&pid, argv[0], argv, fds[1]);
	if (failure == ENOENT)
		failure = spawn(&pid, "/sbin/modprobe", argv, fds[1]);
	close(fds[1]);
	read_complaint(fds[0], complaint, sizeof(complaint));
	if (failure)
		snprintf(complaint, sizeof(complaint), "modprobe: %s", strerror(failure));
	else
		waitpid(pid, &status, 0);
	if (status)
		snprintf(error, size, "cannot load the lockmod module (%s); %s", complaint,
			 geteuid() ? "run this with sudo" :
			 doctor_explain_refusal() ? "the cause and the fix are above" :
						    "see lockmod-read doctor, and dmesg");
	return !status;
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
