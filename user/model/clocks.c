// SPDX-License-Identifier: GPL-2.0
#include "model/clocks.h"
#include "util/msg.h"
#include "util/units.h"

/* The two clocks are not read at one instant, and the reading can be preempted. */
#define LEAST_STEP (500 * NSEC_PER_MSEC)

struct reading batch_reading(const struct batch *batch)
{
	if (batch->window)
		return (struct reading){ batch->window->end, batch->window->wall };
	return (struct reading){ batch->snapshot->now, batch->snapshot->wall };
}

int64_t clock_step(struct reading from, struct reading to)
{
	if (!from.monotonic || !to.monotonic || !from.wall || !to.wall)
		return 0;
	return (to.wall - to.monotonic) - (from.wall - from.monotonic);
}

void clocks_add(struct clocks *clocks, const char *boot, struct reading reading)
{
	struct reading *latest = map_value(&clocks->boots, &boot, sizeof(boot), sizeof(*latest));

	if (reading.monotonic && latest->monotonic ? reading.monotonic >= latest->monotonic :
						     reading.wall >= latest->wall)
		*latest = reading;
}

struct reading clocks_latest(const struct clocks *clocks, const char *boot)
{
	const struct reading *latest = map_get(&clocks->boots, &boot, sizeof(boot));

	return latest ? *latest : (struct reading){};
}

uint64_t clocks_end(const struct clocks *clocks)
{
	uint64_t end = 0;

	map_for_each(entry, &clocks->boots)
		end = max_u64(end, ((const struct reading *)entry->value)->wall);
	return end;
}

static void note_step(struct clocks *clocks, const char *host, struct reading from, struct reading to)
{
	int64_t step = clock_step(from, to);
	uint64_t size = step < 0 ? -(uint64_t)step : (uint64_t)step;
	scoped_arena arena = {};

	if (size < LEAST_STEP)
		return;
	note("the clock%s%s was stepped %s by %s%s before %s; times are shown as it read then",
	     *host ? " of " : "", host, step < 0 ? "back" : "forward",
	     duration_text(&arena, size), step < 0 ? "" : ", or the machine was suspended,",
	     wall_text(&arena, to.wall));
	clocks->step_noted = true;
}

void clocks_note_steps(struct clocks *clocks, const char *boot, const struct batch *batch)
{
	struct reading now = batch_reading(batch), last = clocks_latest(clocks, boot);
	const struct snapshot *snapshot = batch->snapshot;

	/* A window that only marks time passing got its wall time when it was read. */
	if (batch->window && !batch->window->first && !batch->window->nr_rows)
		return;
	if (now.monotonic >= last.monotonic)
		note_step(clocks, batch->origin->host, last, now);
	clocks_add(clocks, boot, now);
	for (size_t i = 0; snapshot && i < snapshot->nr_waits && !clocks->step_noted; i++)
		note_step(clocks, batch->origin->host,
			  (struct reading){ snapshot->waits[i].end, snapshot->waits[i].wall }, now);
}

void clocks_free(struct clocks *clocks)
{
	map_free(&clocks->boots);
}
