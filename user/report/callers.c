// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "model/frames.h"
#include "report/callers.h"

static int compare_sums(const void *left, const void *right)
{
	const struct caller_sum *a = left, *b = right;

	return compare_u64(b->time, a->time) ?: strcmp(a->function->name, b->function->name) ?:
	       compare_u64(a->type, b->type);
}

static void add(struct map *sums, const struct caller_total *total)
{
	const struct symbol *function = stack_trim(total->stack, STACK_WAITER, 1)->function_identity;
	const uintptr_t key[] = { total->type, (uintptr_t)function };
	struct caller_sum *sum;

	/* Callers without a name come and go, so a sum of them could fall. */
	if (!function || !function->name)
		return;
	sum = map_value(sums, key, sizeof(key), sizeof(*sum));
	*sum = (struct caller_sum){ total->type, function, add_sat(sum->count, total->count),
				    add_sat(sum->time, total->time) };
}

void caller_sums_update(struct caller_sums *callers, const struct filter *filter,
			const struct snapshot *snapshot)
{
	struct map sums = {};

	/* Most snapshots of a spool leave them out. */
	if (!snapshot->nr_callers)
		return;
	caller_sums_free(callers);
	/* If an epoch began during the reply, only a part of the old one arrived. */
	for (size_t i = 0; i < snapshot->nr_callers; i++)
		callers->epoch = max_u64(callers->epoch, snapshot->callers[i].epoch);
	for (size_t i = 0; i < snapshot->nr_callers; i++) {
		const struct caller_total *total = &snapshot->callers[i];

		if (total->epoch == callers->epoch && filter_takes_type(filter, total->type))
			add(&sums, total);
	}
	map_for_each(entry, &sums)
		*array_push(callers->sums, callers->nr) = *(struct caller_sum *)entry->value;
	for (size_t i = 0; i < callers->nr; i++)
		pin(&callers->pins, callers->sums[i].function);
	array_sort(callers->sums, callers->nr, sizeof(*callers->sums), compare_sums);
	map_free(&sums);
}

void caller_sums_free(struct caller_sums *callers)
{
	unpin_all(&callers->pins);
	free(callers->sums);
	*callers = (struct caller_sums){};
}
