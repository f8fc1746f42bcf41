// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "capture/capture.h"
#include "top/top.h"
#include "util/msg.h"

static void period_free(struct period *period)
{
	batch_store_free(&period->store);
	free(period->batches);
	free(period);
}

static void drop(struct history *history, struct period *period)
{
	*(period->older ? &period->older->newer : &history->oldest) = period->newer;
	period->newer->older = period->older;
	history->nr--;
	history->size -= arena_size(&period->store.arena);
	period_free(period);
}

bool history_finish(struct history *history)
{
	struct period *period = history->open;

	if (!period)
		return false;
	history->open = NULL;
	period->older = history->newest;
	period->number = period->older ? period->older->number + 1 : 1;
	*(period->older ? &period->older->newer : &history->oldest) = period;
	history->newest = period;
	history->nr++;
	history->size += arena_size(&period->store.arena);

	while (history->nr > MAX_PERIODS || history->size > history->budget) {
		struct period *victim = history->oldest;

		if (victim == history->shown)
			victim = victim->newer;
		if (victim == history->newest)
			break;
		drop(history, victim);
	}
	return true;
}

bool history_add(struct history *history, const struct batch *batch)
{
	struct period *period = history->open;
	bool finished = false;

	/* An interval that would crowd out all others is cut short; its rates stay true. */
	if (intervals_advance(&history->intervals, batch) ||
	    (period && (batch->window || period->batches[period->nr - 1].snapshot) &&
	     arena_size(&period->store.arena) > history->budget / 2))
		finished = history_finish(history);

	period = history->open ?: xcalloc(1, sizeof(*period));
	history->open = period;
	*array_push(period->batches, period->nr) = *batch;
	batch_copy(&period->store, &period->batches[period->nr - 1]);
	if (intervals_complete(&history->intervals, batch))
		finished = history_finish(history);
	return finished;
}

uint64_t history_report(const struct history *history, const struct view *view,
			struct report *report)
{
	const struct period *shown = history->shown;
	const struct period *period = history->summed && shown ? history->oldest : shown;

	report_init(report, view);
	for (; period; period = period == shown ? NULL : period->newer)
		for (size_t i = 0; i < period->nr; i++)
			report_add(report, &period->batches[i]);
	report_sort(report);
	return coverage_time(&report->coverage);
}

void history_free(struct history *history)
{
	history_finish(history);
	while (history->oldest) {
		struct period *period = history->oldest;

		history->oldest = period->newer;
		period_free(period);
	}
	intervals_free(&history->intervals);
}

/* O_EXCL also refuses a symbolic link, so nothing that exists is ever written to. */
static int create(char *path, size_t size)
{
	time_t now = time(NULL);
	struct tm tm;
	size_t stem = strftime(path, size, "lockmod-%Y%m%d-%H%M%S", localtime_r(&now, &tm));
	int fd;

	for (unsigned int try = 1;; try++) {
		snprintf(path + stem, size - stem, try > 1 ? "-%u.data" : ".data", try);
		fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
		if (fd >= 0 || errno != EEXIST)
			return fd;
	}
}

int history_save(const struct history *history, char *path, size_t size)
{
	int fd = create(path, size), error;
	FILE *out = fd < 0 ? NULL : fdopen(fd, "w");
	struct capture_writer *writer;

	if (fd < 0)
		return -errno;
	if (!out)
		die("out of memory");
	writer = capture_writer_open(out, false);
	for (const struct period *period = history->oldest; period; period = period->newer)
		array_for_each(batch, period->batches, period->nr)
			capture_write(writer, batch);
	error = capture_writer_close(writer);
	if (fclose(out) && !error)
		error = -errno;
	if (error)
		unlink(path);
	return error;
}
