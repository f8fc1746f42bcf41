// SPDX-License-Identifier: GPL-2.0
#include <curses.h>
#include <errno.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <term.h>
#include <termios.h>
#include <unistd.h>

#include "top/terminal.h"
#include "util/msg.h"
#include "util/stop.h"

#define ESCAPE_DELAY_MS 50

static FILE *keyboard;
static atomic_bool is_open;
static struct sigaction former[NSIG];

/* endwin() is not safe in a signal handler, so what it would do is made ready beforehand. */
static struct termios modes;
static char reset_codes[256];
static size_t reset_length;

static void on_fatal_signal(int number)
{
	if (is_open) {
		is_open = false;
		tcsetattr(STDOUT_FILENO, TCSANOW, &modes);
		while (write(STDOUT_FILENO, reset_codes, reset_length) < 0 && errno == EINTR)
			;
	}
	sigaction(number, &former[number], NULL);
	raise(number);
}

static void catch_fatal_signals(void)
{
	static const int harmless[] = {
		SIGCHLD, SIGCONT, SIGTSTP, SIGTTIN, SIGTTOU, SIGURG, SIGWINCH,
	};
	struct sigaction action = { .sa_handler = on_fatal_signal };

	/* A capture that is too large to save is an error on the screen. */
	signal(SIGXFSZ, SIG_IGN);
	sigfillset(&action.sa_mask);
	for (size_t i = 0; i < ARRAY_SIZE(harmless); i++)
		former[harmless[i]].sa_handler = SIG_IGN;
	for (int number = 1; number < NSIG; number++)
		if (former[number].sa_handler != SIG_IGN &&
		    !sigaction(number, NULL, &former[number]) && former[number].sa_handler != SIG_IGN)
			sigaction(number, &action, NULL);
}

static int add_to_reset(int byte)
{
	if (reset_length < sizeof(reset_codes))
		reset_codes[reset_length++] = byte;
	return byte;
}

void terminal_prepare(void)
{
	static const char *const undo[] = { "sgr0", "cnorm", "rmkx", "rmcup" };
	int found;

	if (!isatty(STDOUT_FILENO))
		die("top needs a terminal; for a file or a pipe, use lockmod-read -I 1s");
	keyboard = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
	if (!keyboard)
		die("cannot read keys from /dev/tty: %s", strerror(errno));
	if (setupterm(NULL, STDOUT_FILENO, &found) != OK || !tigetstr("cup"))
		die("top cannot draw on a terminal of type '%s'; set TERM, perhaps to xterm",
		    getenv("TERM") ?: "");
	for (size_t i = 0; i < ARRAY_SIZE(undo); i++)
		tputs(tigetstr(undo[i]) ?: "", 1, add_to_reset);
	del_curterm(cur_term);

	setlocale(LC_CTYPE, "");
	atexit(terminal_close);
	catch_fatal_signals();
}

void terminal_open(void)
{
	if (is_open)
		return;
	stop_catch(SIGINT);
	stop_catch(SIGTERM);
	tcgetattr(STDOUT_FILENO, &modes);
	is_open = true;
	if (!newterm(NULL, stdout, keyboard)) {
		is_open = false;
		die("cannot start curses");
	}
	cbreak();
	noecho();
	nonl();
	keypad(stdscr, true);
	nodelay(stdscr, true);
	curs_set(0);
	if (!getenv("ESCDELAY"))
		set_escdelay(ESCAPE_DELAY_MS);
}

void terminal_close(void)
{
	if (is_open)
		endwin();
	is_open = false;
}

int terminal_wait(int fd, uint64_t ns)
{
	struct pollfd fds[] = { { fileno(keyboard), POLLIN }, { fd, POLLIN } };
	struct timespec span = { ns / NSEC_PER_SEC, ns % NSEC_PER_SEC };
	sigset_t wakers, old;
	int key;

	/* These only set flags, which would go unseen between the checks and the sleep. */
	sigemptyset(&wakers);
	sigaddset(&wakers, SIGWINCH);
	sigaddset(&wakers, SIGINT);
	sigaddset(&wakers, SIGTERM);
	sigprocmask(SIG_BLOCK, &wakers, &old);
	key = getch();
	if (key == ERR && !stop_requested())
		ppoll(fds, ARRAY_SIZE(fds), ns == UINT64_MAX ? NULL : &span, &old);
	sigprocmask(SIG_SETMASK, &old, NULL);

	if (fds[0].revents & ~POLLIN)
		return TERMINAL_GONE;
	if (key == ERR)
		key = getch();
	return key == ERR ? TERMINAL_NOTHING : key;
}
