// SPDX-License-Identifier: GPL-2.0
#include "report/steps.h"
#include "util/msg.h"
#include "util/units.h"

/* The two clocks are not read at one instant, and the reading can be preempted. */
#define LEAST_STEP (500 * NSEC_PER_MSEC)

static void check(struct steps *steps, const char *host, struct reading from, struct reading to)
{
	int64_t step = clock_step(from, to);
	uint64_t size = step < 0 ? -(uint64_t)step : (uint64_t)step;
	struct arena arena = {};

	if (size < LEAST_STEP)
		return;
	note("the clock%s%s was stepped %s by %s%s before %s; times are shown as it read then",
	     *host ? " of " : "", host, step < 0 ? "back" : "forward",
	     duration_text(&arena, size, false), step < 0 ? "" : ", or the machine was suspended,",
	     wall_text(&arena, to.wall));
	steps->noted = true;
	arena_free(&arena);
}

void steps_observe(struct steps *steps, const char *boot, const struct batch *batch)
{
	struct reading now = batch_reading(batch), last = clocks_latest(&steps->clocks, boot);
	const struct snapshot *snapshot = batch->snapshot;

	/* A window that only marks time passing got its wall time when it was read. */
	if (batch->window && !batch->window->first && !batch->window->nr_rows)
		return;
	if (now.monotonic >= last.monotonic)
		check(steps, batch->origin->host, last, now);
	clocks_add(&steps->clocks, boot, now);
	for (size_t i = 0; snapshot && i < snapshot->nr_waits && !steps->noted; i++)
		check(steps, batch->origin->host,
		      (struct reading){ snapshot->waits[i].end, snapshot->waits[i].wall }, now);
}

void steps_free(struct steps *steps)
{
	clocks_free(&steps->clocks);
}
