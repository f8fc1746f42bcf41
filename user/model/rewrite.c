// SPDX-License-Identifier: GPL-2.0
#include "model/source.h"

/* What an interned object becomes can depend on the kernel that it is from. */
static struct map_entry *remembered(struct rewriter *rewriter, struct intern_cache *cache,
				    const void *old)
{
	const void *key[] = { rewriter->origin, old };

	return map_entry(intern_cache(cache), key, sizeof(key));
}

static const struct symbol *rewrite_frame(struct rewriter *rewriter, const struct symbol *old)
{
	struct map_entry *entry = remembered(rewriter, &rewriter->frames, old);

	if (!entry->value) {
		struct symbol frame = *old;

		rewriter->ops->frame(rewriter, &frame);
		entry->value = (void *)symbol_intern(&frame);
	}
	return entry->value;
}

static const struct stack *rewrite_stack(struct rewriter *rewriter, const struct stack *old)
{
	const struct symbol **frames;
	struct map_entry *entry;

	if (!old)
		return NULL;
	entry = remembered(rewriter, &rewriter->stacks, old);
	if (!entry->value) {
		frames = arena_alloc(&rewriter->stage.store.arena, old->nr * sizeof(*frames));
		for (size_t i = 0; i < old->nr; i++)
			frames[i] = rewrite_frame(rewriter, old->frames[i]);
		entry->value = (void *)stack_intern(frames, old->nr);
	}
	return entry->value;
}

static void rewrite_batch(struct stage *stage, struct batch *batch)
{
	struct rewriter *rewriter = container_of(stage, struct rewriter, stage);
	struct subject *subject;
	struct origin origin;

	rewriter->origin = origin_intern(batch->origin);
	origin = *rewriter->origin;
	if (rewriter->ops->origin(rewriter, &origin))
		return;
	batch->origin = origin_intern(&origin);
	for (size_t i = 0; (subject = stage_edit(stage, batch, i)); i++) {
		subject->stack = rewrite_stack(rewriter, subject->stack);
		subject->holder.stack = rewrite_stack(rewriter, subject->holder.stack);
		subject->holder.site = rewrite_stack(rewriter, subject->holder.site);
		subject->holder.section = rewrite_stack(rewriter, subject->holder.section);
		rewriter->ops->subject(rewriter, subject);
	}
	/* The batch is a copy by now, whatever the model's types say. */
	for (size_t i = 0; batch->snapshot && i < batch->snapshot->nr_callers; i++) {
		struct caller_total *caller = (struct caller_total *)&batch->snapshot->callers[i];

		caller->stack = rewrite_stack(rewriter, caller->stack);
	}
	if (batch->snapshot && rewriter->ops->snapshot)
		rewriter->ops->snapshot(rewriter, (struct snapshot *)batch->snapshot);
	batch_pin(&stage->store, batch);
}

static void rewriter_free(struct stage *stage)
{
	struct rewriter *rewriter = container_of(stage, struct rewriter, stage);

	map_free(&rewriter->frames.map);
	map_free(&rewriter->stacks.map);
	rewriter->ops->free(rewriter);
}

void *rewriter_new(size_t size, struct source *inner, const struct rewrite_ops *ops)
{
	struct rewriter *rewriter = stage_new(size, inner, rewrite_batch, rewriter_free);

	rewriter->ops = ops;
	return rewriter;
}
