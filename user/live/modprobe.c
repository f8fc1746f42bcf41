// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "doctor/doctor.h"
#include "live/spawn.h"
#include "util/msg.h"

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

	/* Under ProtectKernelModules=, modprobe and doctor would both call the module missing. */
	if (access("/lib/modules", X_OK) && errno == EACCES) {
		snprintf(error, size,
			 "the lockmod module is not loaded, and this process may not read /lib/modules; load it with: sudo modprobe lockmod");
		return false;
	}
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
