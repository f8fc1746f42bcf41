// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <stdlib.h>

#include "capture/capture.h"
#include "model/subject.h"
#include "spool/store.h"

static bool is_resumed(const struct resume *resume, const struct origin *origin)
{
	return resume->origin && resume->origin->instance == origin->instance &&
	       origin_boot(resume->origin) == origin_boot(origin);
}

/* A file has one origin. Returns false if that is an earlier load of the module. */
static bool scan(struct resume *resume, struct source *part)
{
	struct batch batch;

	while (part->next(part, &batch) > 0) {
		const struct snapshot *snapshot = batch.snapshot;

		resume->origin = resume->origin ?: batch.origin;
		if (!is_resumed(resume, batch.origin))
			return false;
		if (!snapshot) {
			resume->covered = max_u64(resume->covered, batch.window->end);
			continue;
		}
		resume->now = max_u64(resume->now, snapshot->now);
		for (int class = 0; class < NR_WAIT_CLASSES; class++)
			resume->serials[class] = max_u64(resume->serials[class],
							 snapshot->serials[class].last);
		for_each_wait(wait, snapshot)
			resume->serials[wait->class] = max_u64(resume->serials[wait->class],
							       wait->serial);
	}
	return true;
}

void resume_find(struct resume *resume, int dir, const struct spool_files *list)
{
	bool more = true;

	for (size_t i = list->nr; more && i-- && !(resume->covered && resume->now);) {
		int fd = openat(dir, list->files[i].name, O_RDONLY | O_CLOEXEC);
		struct source *part;

		if (fd < 0)
			continue;
		part = capture_open_part(fd, list->files[i].name, NULL);
		more = scan(resume, part);
		part->close(part);
	}
}

static bool resume_window(struct resume *resume, struct batch *batch)
{
	const struct window *window = batch->window;

	if (window->start >= resume->covered)
		return true;
	if (window->end <= resume->covered)
		return false;
	if (window->nr_rows) {
		resume->lost = true;
		return false;
	}
	resume->window = *window;
	resume->window.start = resume->covered;
	batch->window = &resume->window;
	return true;
}

/* Its counts of the dropped are left alone: deduce_source() counts each gap once. */
static bool resume_snapshot(struct resume *resume, struct batch *batch)
{
	struct snapshot *snapshot = &resume->snapshot;

	if (batch->snapshot->now <= resume->now)
		return false;
	*snapshot = *batch->snapshot;
	snapshot->nr_waits = 0;
	for_each_wait(wait, batch->snapshot)
		if (!wait->serial || wait->serial > resume->serials[wait->class])
			*array_push(resume->waits, snapshot->nr_waits) = *wait;
	snapshot->waits = resume->waits;
	batch->snapshot = snapshot;
	return true;
}

bool resume_apply(struct resume *resume, struct batch *batch)
{
	if (!is_resumed(resume, batch->origin))
		return true;
	return batch->window ? resume_window(resume, batch) : resume_snapshot(resume, batch);
}

void resume_free(struct resume *resume)
{
	free(resume->waits);
}
