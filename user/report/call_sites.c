// SPDX-License-Identifier: GPL-2.0
/* Finds the call site that has most of a group's time. */
#include "report/groups.h"

const struct symbol *call_sites_add(struct groups *groups, struct call_sites **sites,
				    const struct trimmed_stack *trimmed, uint64_t time)
{
	struct call_site *all, *site;

	if (!trimmed->stack)
		return *sites ? (*sites)->all[(*sites)->top].frame : NULL;
	*sites = *sites ?: arena_alloc(&groups->by_key.arena, sizeof(**sites));
	all = site = (*sites)->all;
	for (struct call_site *each = all; each < all + NR_SITES; each++) {
		if (!each->frame || each->identity == trimmed->caller_identity) {
			site = each;
			break;
		}
		if (each->time < site->time)
			site = each;
	}
	if (site->frame != trimmed->stack->frames[0]) {
		site->identity = trimmed->caller_identity;
		site->frame = trimmed->stack->frames[0];
		pin(&groups->pins, site->identity);
		pin(&groups->pins, site->frame);
	}
	site->time = add_sat(site->time, time);
	if (site->time > all[(*sites)->top].time)
		(*sites)->top = site - all;
	return all[(*sites)->top].frame;
}
