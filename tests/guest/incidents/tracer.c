// SPDX-License-Identifier: GPL-2.0
/* A tracer of a process that starts children with vfork(). */
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "actor.h"

static pid_t tracee;

/* trace PARENT: traces a process of that name, and its children. */
void tracer_start(void)
{
	tracee = check(fork());
	if (tracee) {
		check(ptrace(PTRACE_SEIZE, tracee, 0, PTRACE_O_TRACEVFORK | PTRACE_O_EXITKILL));
		return;
	}
	check(prctl(PR_SET_NAME, args[0]));
	for (;;) {
		pid_t child;

		usleep(200000);
		child = vfork();
		if (!child)
			_exit(0);
		check(waitpid(check(child), NULL, 0));
	}
}

/* Resumes whoever stops, but no child once the file "hold" exists. */
void tracer_serve(void)
{
	int status;
	pid_t pid = check(waitpid(-1, &status, __WALL));

	if (WIFSTOPPED(status) && (pid == tracee || access("hold", F_OK)))
		check(ptrace(PTRACE_CONT, pid, 0, 0));
}
