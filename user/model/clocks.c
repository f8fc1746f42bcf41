// SPDX-License-Identifier: GPL-2.0
#include "model/clocks.h"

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

void clocks_free(struct clocks *clocks)
{
	map_free(&clocks->boots);
}
