// SPDX-License-Identifier: GPL-2.0
#include "model/subject.h"

const struct subject *batch_subject(const struct batch *batch, size_t index)
{
	const struct snapshot *snapshot = batch->snapshot;

	if (batch->window)
		return index < batch->window->nr_rows ? &batch->window->rows[index].subject : NULL;
	if (index < snapshot->nr_waits)
		return &snapshot->waits[index].subject;
	index -= snapshot->nr_waits;
	return index < snapshot->nr_suspects ? &snapshot->suspects[index].subject : NULL;
}

bool wait_is_long(const struct wait *wait)
{
	return !wait->ended && span_length(wait) >= LONG_WAIT;
}

bool snapshot_has_long_wait(const struct snapshot *snapshot)
{
	for_each_wait(wait, snapshot)
		if (wait_is_long(wait))
			return true;
	return false;
}

#define copy_list(arena, owner, list) \
	((owner)->list = arena_memdup(arena, (owner)->list, \
				      (owner)->nr_##list * sizeof(*(owner)->list)))

void batch_copy(struct batch_store *store, struct batch *batch)
{
	struct arena *arena = &store->arena;
	const struct subject *subject;

	if (batch->window) {
		struct window *window = arena_memdup(arena, batch->window, sizeof(*window));

		copy_list(arena, window, rows);
		batch->window = window;
	} else {
		struct snapshot *snapshot = arena_memdup(arena, batch->snapshot, sizeof(*snapshot));

		copy_list(arena, snapshot, waits);
		copy_list(arena, snapshot, callers);
		copy_list(arena, snapshot, suspects);
		batch->snapshot = snapshot;
	}
	for (size_t i = 0; (subject = batch_subject(batch, i)); i++)
		subject_copy(arena, (struct subject *)subject, subject);
	batch_pin(store, batch);
}

void batch_pin(struct batch_store *store, const struct batch *batch)
{
	const struct subject *subject;

	for (size_t i = 0; (subject = batch_subject(batch, i)); i++)
		subject_pin(&store->pins, subject);
	for (size_t i = 0; batch->snapshot && i < batch->snapshot->nr_callers; i++)
		pin(&store->pins, batch->snapshot->callers[i].stack);
}

void batch_store_reset(struct batch_store *store)
{
	arena_reset(&store->arena);
	unpin_all(&store->pins);
}

void batch_store_free(struct batch_store *store)
{
	arena_free(&store->arena);
	unpin_all(&store->pins);
}
