// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "model/graph.h"
#include "report/infer.h"
#include "report/open.h"

/* A window that adds less than this may have no sample even in a hang. */
#define SHORTEST_SAMPLED (100 * NSEC_PER_MSEC)

static struct machine_waits *find_machine(struct open_waits *open, const struct origin *origin)
{
	const char *boot = origin_boot(origin);
	struct machine_waits *machine;

	for (size_t i = 0; i < open->nr_machines; i++)
		if (open->machines[i].boot == boot)
			return &open->machines[i];
	machine = array_push(open->machines, open->nr_machines);
	*machine = (struct machine_waits){ .boot = boot };
	return machine;
}

static void replace(struct machine_waits *machine, const struct view *view,
		    const struct origin *origin, const struct snapshot *snapshot, bool chains)
{
	size_t *next = graph_of_waits(snapshot->waits, snapshot->nr_waits);
	bool *kept = xcalloc(snapshot->nr_waits, sizeof(*kept));

	machine->origin = origin;
	machine->wall = snapshot->wall;
	wait_list_free(&machine->list);
	for (size_t i = 0; i < snapshot->nr_waits; i++) {
		if (!view_covers(view, origin, &snapshot->waits[i]))
			continue;
		for (size_t at = i; at != NO_NODE && !kept[at]; at = chains ? next[at] : NO_NODE) {
			kept[at] = true;
			wait_list_add(&machine->list, view, origin, &snapshot->waits[at]);
		}
	}
	wait_list_sort(&machine->list);
	machine->omissions = (struct omissions){
		.left_out = snapshot->left_out,
		.maybe_left_out = snapshot->maybe_left_out,
		.filtered = snapshot->nr_waits - machine->list.nr,
	};
	free(kept);
	free(next);
}

/* A snapshot that was really taken is better, unless it came before the trouble. */
static bool is_outdated(const struct machine_waits *machine, const struct batch *batch,
			const struct wait *inferred, size_t nr)
{
	if (!machine->origin)
		return true;
	if (machine->omissions.inferred)
		return nr || (batch->window &&
			      sub_sat(batch->window->wall, machine->wall) >= SHORTEST_SAMPLED);
	if (batch->window)
		return nr && !machine->list.nr;
	for (size_t i = 0; i < nr; i++)
		if (span_start_wall(&inferred[i]) > machine->wall)
			return true;
	return false;
}

bool open_waits_update(struct open_waits *open, const struct view *view,
		       const struct batch *batch, bool chains)
{
	uint64_t until = view->until ? *view->until : UINT64_MAX;
	struct snapshot moment = { .wall = batch->window ? batch->window->wall : until };
	struct machine_waits *machine;
	struct wait *waits;
	bool outdated;

	if (batch->window && (!view->replays_intervals || moment.wall > until))
		return false;
	machine = find_machine(open, batch->origin);
	if (batch->snapshot && batch->snapshot->wall <= until) {
		replace(machine, view, batch->origin, batch->snapshot, chains);
		return true;
	}
	if (machine->final)
		return false;
	machine->final = batch->snapshot;

	waits = batch->window ? infer_from_blame(batch->origin, batch->window, &moment.nr_waits) :
				infer_from_later(batch->snapshot, until, &moment.nr_waits);
	moment.waits = waits;
	outdated = is_outdated(machine, batch, waits, moment.nr_waits);
	if (outdated) {
		replace(machine, view, batch->origin, &moment, chains);
		machine->omissions.inferred = true;
	}
	free(waits);
	return outdated;
}

size_t open_waits_count(const struct open_waits *open)
{
	size_t nr = 0;

	for (size_t i = 0; i < open->nr_machines; i++)
		nr += open->machines[i].list.nr;
	return nr;
}

struct omissions open_waits_omissions(const struct open_waits *open)
{
	struct omissions sum = {};

	for (size_t i = 0; i < open->nr_machines; i++) {
		const struct omissions *omissions = &open->machines[i].omissions;

		sum.left_out = add_sat(sum.left_out, omissions->left_out);
		sum.maybe_left_out |= omissions->maybe_left_out;
		sum.inferred |= omissions->inferred;
		sum.filtered += omissions->filtered;
	}
	return sum;
}

void open_waits_free(struct open_waits *open)
{
	for (size_t i = 0; i < open->nr_machines; i++)
		wait_list_free(&open->machines[i].list);
	free(open->machines);
	*open = (struct open_waits){};
}
