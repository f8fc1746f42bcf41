// SPDX-License-Identifier: GPL-2.0
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>

#include "util/stop.h"
#include "util/units.h"

static struct sigaction former[NSIG];
static atomic_bool requested, hung_up, woken;
static uint64_t requested_at;

static void on_stop(int number)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	woken = true;
	if (number == SIGHUP)
		hung_up = true;
	if (!requested) {
		requested = true;
		requested_at = now;
	} else if (number != SIGHUP && now - requested_at >= NSEC_PER_SEC) {
		/* Not at once: timeout(1) and sudo(8) deliver one request twice. */
		sigaction(number, &former[number], NULL);
		raise(number);
	}
}

static void on_child(int number)
{
	woken = true;
}

static void handle(int number, void (*handler)(int))
{
	struct sigaction action = { .sa_handler = handler, .sa_flags = SA_RESTART }, old;

	sigfillset(&action.sa_mask);
	if (!sigaction(number, &action, &old) && old.sa_handler != handler)
		former[number] = old;
}

void stop_catch(int number)
{
	struct sigaction old;

	/* As under nohup(1). SIGINT differs: a shell ignores it for every background job. */
	if (number == SIGHUP && !sigaction(number, NULL, &old) && old.sa_handler == SIG_IGN)
		return;
	handle(number, on_stop);
}

bool stop_hung_up(void)
{
	return hung_up;
}

bool stop_requested(void)
{
	return requested;
}

void stop_watch_children(void)
{
	handle(SIGCHLD, on_child);
}

void stop_sleep(uint64_t ns)
{
	struct timespec timeout = { ns / NSEC_PER_SEC, ns % NSEC_PER_SEC };
	sigset_t all, old;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &old);
	if (!woken)
		ppoll(NULL, 0, &timeout, &old);
	woken = false;
	sigprocmask(SIG_SETMASK, &old, NULL);
}
