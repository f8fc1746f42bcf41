// SPDX-License-Identifier: GPL-2.0
/* The loop. The source does not block, so one thread can both read it and serve the user. */
#include <stdlib.h>
#include <string.h>

#include "cmd/commands.h"
#include "top/terminal.h"
#include "top/top.h"
#include "util/stop.h"

#define DEFAULT_MEMORY_MIB	64
/* A source that always has more is read for this long between two looks at the keys. */
#define LONGEST_READ		(20 * NSEC_PER_MSEC)

/* Static for on_message(), and so that nothing is a leak when an error ends the program. */
static struct top top;
static struct source *source;

/* The screen is gone afterwards, and a warning must not go with it. */
static void repeat_messages(void)
{
	terminal_close();
	msg_divert(NULL);
	for (size_t i = 0; i < top.nr_messages; i++)
		note("%s", top.messages[i]);
}

static void on_message(const char *text, bool fatal)
{
	if (fatal) {
		repeat_messages();
		return;
	}
	if (top.nr_messages == MAX_MESSAGES) {
		free(top.messages[0]);
		memmove(top.messages, top.messages + 1, --top.nr_messages * sizeof(*top.messages));
	}
	top.messages[top.nr_messages++] = xstrdup(text);
	top_flash(&top, xstrdup(text));
	top.stale = true;
}

/* Draws, and waits for one event. Returns false if it is time to quit. */
static bool serve(struct retry retry)
{
	int event;

	msg_divert(on_message);
	screen_draw(&top);
	event = terminal_wait(retry.fd, retry.timeout);
	return event != TERMINAL_GONE && !stop_requested() && (event < 0 || handle_key(&top, event));
}

static void show(struct period *period)
{
	top.history.shown = period;
	top.wants_next = false;
	top.stale = true;
}

static bool may_advance(void)
{
	return !top.paused || top.wants_next || !top.history.shown;
}

/* The key of a row holds interned pointers. Only the selected one outlasts its page. */
static void collect_garbage(void)
{
	struct pins pins __cleanup(unpin_all) = {};

	for (size_t i = 0; top.selected.title && i < top.selected.key.size / sizeof(void *); i++)
		pin(&pins, ((const void *const *)top.selected.key.bytes)[i]);
	top.stale |= intern_collect();
}

/* Reads until a period is whole, or it is the user's turn. Returns what to wait for then. */
static struct retry read_some(void)
{
	uint64_t limit = clock_ns(CLOCK_MONOTONIC) + LONGEST_READ;
	static bool begun;
	struct batch batch;
	int status;

	while ((status = input_try_next(source, &batch))) {
		if (status == SOURCE_AGAIN && batch.retry.timeout) {
			if (begun || top.live)
				return batch.retry;
			/* Until a capture begins, the terminal may be asking for ssh's password. */
			input_wait(batch.retry);
			continue;
		}
		begun = true;
		if (status > 0 && history_add(&top.history, &batch))
			break;
		if (clock_ns(CLOCK_MONOTONIC) >= limit)
			return (struct retry){ -1, 0 };
	}
	if (!status) {
		history_finish(&top.history);
		top.ended = true;
		top.stale = true;
	}
	if (top.live && may_advance())
		show(top.history.newest);
	collect_garbage();
	return (struct retry){ -1, 0 };
}

static struct period *successor(void)
{
	return top.history.shown ? top.history.shown->newer : top.history.oldest;
}

/* Each period is shown for one interval, however much time it covers. */
static void replay(uint64_t interval)
{
	const struct period *timed = NULL;
	uint64_t due = 0, drawn = 0;

	for (bool going = true; going;) {
		uint64_t now = clock_ns(CLOCK_MONOTONIC);
		struct retry retry = { -1, 0 };

		if (timed != top.history.shown || top.paused) {
			/* Counting from the last deadline, so as to keep up with a pipe. */
			due = add_sat(timed && !top.paused ? min_u64(due, now) : now, interval);
			timed = top.history.shown;
		}
		if (!may_advance() || (top.ended && !successor())) {
			going = serve((struct retry){ -1, UINT64_MAX });
		} else if (now < due && !top.wants_next && timed) {
			going = serve((struct retry){ -1, due - now });
		} else {
			if (!successor())
				retry = read_some();
			if (successor())
				show(successor());
			/* When it is behind, it catches up without drawing every period. */
			if (retry.timeout || now - drawn >= LONGEST_READ) {
				going = serve(retry);
				drawn = clock_ns(CLOCK_MONOTONIC);
			}
		}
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
	/* Half is for the intervals, and half for the stacks that they pin. */
	size_t budget = min_u64((options->memory_mib ?: DEFAULT_MEMORY_MIB) << 19, SIZE_MAX);

	options->interval = options->interval ?: NSEC_PER_SEC;
	options->from_now = !options->nr_inputs && !options->since.kind && !options->until.kind;
	top = (struct top){
		.base = &options->view,
		.history = { .intervals.length = options->interval, .budget = budget },
		.live = options->from_now,
		.choices = { first_tab(&options->view), options->view.sort },
	};

	terminal_prepare();
	source = input_open(options,
			    READ_VERDICT & ~READ_FACTS);
	if (!top.live)
		replay(options->interval);
	while (top.live && !top.ended && serve(read_some()))
		;
	repeat_messages();
	history_free(&top.history);
	source->close(source);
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
