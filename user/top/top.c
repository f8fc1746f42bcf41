// SPDX-License-Identifier: GPL-2.0
/*
 * The loop. There is one thread: it reads the source, and serves the user whenever the
 * source would wait. So a key may arrive in the middle of next(), and never calls that.
 */
#include <stdlib.h>
#include <string.h>

#include "cmd/commands.h"
#include "cmd/input.h"
#include "model/intern.h"
#include "top/restart.h"
#include "top/terminal.h"
#include "util/msg.h"
#include "util/stop.h"

#define DEFAULT_MEMORY_MIB 64

/* Static for the hooks, and so that nothing is a leak when a key ends the program. */
static struct top top;
static struct source *source;

/* The screen is gone afterwards, and a warning must not go with it. */
static void repeat_messages(void)
{
	terminal_close();
	msg_divert(NULL);
	for (size_t i = 0; i < MAX_MESSAGES && top.messages[i]; i++)
		note("%s", top.messages[i]);
}

static void on_message(const char *text, bool fatal)
{
	size_t i = 0;

	if (fatal) {
		repeat_messages();
		return;
	}
	if (top.messages[MAX_MESSAGES - 1]) {
		free(top.messages[0]);
		memmove(top.messages, top.messages + 1, sizeof(top.messages) - sizeof(*top.messages));
		top.messages[MAX_MESSAGES - 1] = NULL;
	}
	while (top.messages[i])
		i++;
	top.messages[i] = xstrdup(text);
	top_flash(&top, "%s", text);
	top.stale = true;
}

/* Draws, and waits for one event. Returns whether that was @fd becoming readable. */
static bool serve(int fd, uint64_t ns)
{
	int event;

	msg_divert(on_message);
	screen_draw(&top);
	event = terminal_wait(fd, ns);
	if (event == TERMINAL_GONE || stop_requested() || (event >= 0 && !handle_key(&top, event))) {
		repeat_messages();
		exit(EXIT_SUCCESS);
	}
	return event == TERMINAL_READABLE;
}

static void idle(int fd, uint64_t ns)
{
	while (!serve(fd, ns) && fd >= 0)
		;
}

static void show(struct period *period)
{
	top.history.shown = period;
	top.wants_next = false;
	top.stale = true;
}

static void read_period(void)
{
	struct batch batch;

	while (input_next(source, &batch)) {
		/* Until a capture begins, the terminal may be asking for ssh's password. */
		stop_set_idle(idle);
		if (history_add(&top.history, &batch))
			return;
	}
	history_finish(&top.history);
	top.ended = true;
	top.stale = true;
}

static bool may_advance(void)
{
	return !top.paused || top.wants_next || !top.history.shown;
}

static void watch(struct options *options, size_t budget)
{
	stop_set_idle(idle);
	while (!top.ended) {
		read_period();
		if (may_advance())
			show(top.history.newest);
		if (intern_size() <= budget)
			continue;
		/* The module keeps the log meanwhile, so not reading is safe. */
		while (top.paused || top.typing) {
			top_flash(&top, "Out of --memory: collecting stops until you go on.");
			serve(-1, UINT64_MAX);
		}
		repeat_messages();
		restart(&top.choices, options->argv);
	}
}

static struct period *successor(void)
{
	return top.history.shown ? top.history.shown->newer : top.history.oldest;
}

/* Each period is shown for one interval, however much time it covers. */
static void replay(uint64_t interval)
{
	const struct period *timed = NULL;
	uint64_t due = 0;

	for (;;) {
		uint64_t now = clock_ns(CLOCK_MONOTONIC);
		bool waits = !may_advance() || (top.ended && !successor());

		if (timed != top.history.shown || top.paused) {
			/* Counting from the last deadline, so as to keep up with a pipe. */
			due = add_sat(timed && !top.paused ? min_u64(due, now) : now, interval);
			timed = top.history.shown;
		}
		if (waits)
			serve(-1, UINT64_MAX);
		else if (now < due && !top.wants_next && timed)
			serve(-1, due - now);
		else if (!successor())
			read_period();
		else
			show(successor());
	}
}

static enum tab first_tab(const struct view *view)
{
	if (view_is_of_holders(view))
		return TAB_HOLDER;
	if (view_has_key(view, KEY_LOCK))
		return TAB_LOCK;
	if (view_has_key(view, KEY_THREAD))
		return TAB_THREAD;
	return view_has_key(view, KEY_CGROUP) ? TAB_CGROUP : TAB_CALLER;
}

static void run(struct options *options)
{
	/* Half is for the intervals, and half for the names in them. */
	size_t budget = min_u64((options->memory_mib ?: DEFAULT_MEMORY_MIB) << 19, SIZE_MAX);

	options->interval = options->interval ?: NSEC_PER_SEC;
	options->from_now = !options->nr_inputs && !options->since.kind && !options->until.kind;
	top = (struct top){
		.base = &options->view,
		.history = { .intervals.length = options->interval, .budget = budget },
		.live = options->from_now,
		.choices = { first_tab(&options->view), options->view.sort },
	};
	if (top.live && restart_resume(&top.choices))
		top_flash(&top, "Began again, to stay within --memory; earlier intervals are gone.");

	terminal_prepare();
	source = input_open(options,
			    LOCKMOD_READ_WINDOWS | LOCKMOD_READ_STALLS | LOCKMOD_READ_WAITS);
	options->view.until = &options->until.ns;
	if (top.live)
		watch(options, budget);
	else
		replay(options->interval);
	repeat_messages();
}

const struct subcommand top_command = {
	.name = "top",
	.summary = "live and interactive, or replaying a capture",
	.examples =
		"  lockmod-read top                       the whole machine, each second\n"
		"  lockmod-read top -o -L mmap_lock       who holds mmap_lock\n"
		"  lockmod-read top -i run.gz -I 10s      a capture, ten seconds at a time\n"
		"  ssh db1 sudo lockmod-read record -o - -I 1s | lockmod-read top -i -\n"
		"\nKeys:\n" TOP_KEYS,
	.groups = OPTIONS_TOP | OPTIONS_TARGET | OPTIONS_FILTER | OPTIONS_SYMBOLS,
	.run = run,
};
