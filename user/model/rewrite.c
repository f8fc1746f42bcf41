// SPDX-License-Identifier: GPL-2.0
#include "model/origin.h"
#include "model/rewrite.h"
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
		frames = arena_alloc(&rewriter->store.arena, old->nr * sizeof(*frames));
		for (size_t i = 0; i < old->nr; i++)
			frames[i] = rewrite_frame(rewriter, old->frames[i]);
		entry->value = (void *)stack_intern(frames, old->nr);
	}
	return entry->value;
}

static void rewrite_task(struct rewriter *rewriter, const struct task *task)
{
	if (task && rewriter->ops->task)
		rewriter->ops->task(rewriter, (struct task *)task);
}

static void rewrite_process(struct rewriter *rewriter, const struct process *process)
{
	if (process && rewriter->ops->process)
		rewriter->ops->process(rewriter, (struct process *)process);
}

static void rewrite_subject(struct rewriter *rewriter, struct subject *subject)
{
	subject->stack = rewrite_stack(rewriter, subject->stack);
	subject->holder.stack = rewrite_stack(rewriter, subject->holder.stack);
	subject->holder.site = rewrite_stack(rewriter, subject->holder.site);
	subject->holder.section = rewrite_stack(rewriter, subject->holder.section);
	rewrite_task(rewriter, subject->thread);
	rewrite_task(rewriter, subject->holder.task);
	rewrite_process(rewriter, subject->process);
	rewrite_task(rewriter, subject->holder.next);
	rewrite_process(rewriter, subject->holder.process);
	if (subject->lock)
		rewriter->ops->lock(rewriter, (struct lock *)subject->lock);
}

/* The copy is ours, whatever the model's types say. */
static void rewrite_batch(struct rewriter *rewriter, struct batch *batch)
{
	const struct subject *subject;

	batch_store_reset(&rewriter->store);
	batch_copy(&rewriter->store, batch);
	for (size_t i = 0; batch->snapshot && i < batch->snapshot->nr_callers; i++) {
		struct caller_total *caller = (struct caller_total *)&batch->snapshot->callers[i];

		caller->stack = rewrite_stack(rewriter, caller->stack);
	}
	for (size_t i = 0; (subject = batch_subject(batch, i)); i++)
		rewrite_subject(rewriter, (struct subject *)subject);
	batch_pin(&rewriter->store, batch);
}

static int rewriter_next(struct source *source, struct batch *batch)
{
	struct rewriter *rewriter = container_of(source, struct rewriter, source);
	struct origin origin;
	int status;

	if (source->error[0])
		return -1;
	status = source_pull(source, rewriter->inner, batch);
	if (status <= 0)
		return status;

	rewriter->origin = origin_intern(batch->origin);
	origin = *rewriter->origin;
	if (rewriter->ops->origin(rewriter, &origin))
		return -1;
	batch->origin = origin_intern(&origin);
	rewrite_batch(rewriter, batch);
	return 1;
}

static void rewriter_close(struct source *source)
{
	struct rewriter *rewriter = container_of(source, struct rewriter, source);

	rewriter->inner->close(rewriter->inner);
	batch_store_free(&rewriter->store);
	map_free(&rewriter->frames.map);
	map_free(&rewriter->stacks.map);
	rewriter->ops->free(rewriter);
}

struct source *rewriter_init(struct rewriter *rewriter, struct source *inner,
			     const struct rewrite_ops *ops)
{
	*rewriter = (struct rewriter){
		.source = { .next = rewriter_next, .close = rewriter_close },
		.inner = inner,
		.ops = ops,
	};
	return &rewriter->source;
}
