// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "model/intern.h"
#include "model/origin.h"
#include "model/rewrite.h"

/* What an interned object becomes can depend on the kernel that it is from. */
static struct map_entry *remembered(struct rewriter *rewriter, struct map *map, const void *old)
{
	const void *key[] = { rewriter->origin, old };

	return map_entry(map, key, sizeof(key));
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
		frames = arena_alloc(&rewriter->arena, old->nr * sizeof(*frames));
		for (size_t i = 0; i < old->nr; i++)
			frames[i] = rewrite_frame(rewriter, old->frames[i]);
		entry->value = (void *)stack_intern(frames, old->nr);
	}
	return entry->value;
}

static const struct task *rewrite_task(struct rewriter *rewriter, const struct task *old)
{
	struct task *task;

	if (!old || !rewriter->ops->task)
		return old;
	task = arena_memdup(&rewriter->arena, old, sizeof(*old));
	rewriter->ops->task(rewriter, task);
	return task;
}

static void rewrite_subject(struct rewriter *rewriter, struct subject *subject)
{
	subject->stack = rewrite_stack(rewriter, subject->stack);
	subject->thread = rewrite_task(rewriter, subject->thread);
	subject->holder.stack = rewrite_stack(rewriter, subject->holder.stack);
	subject->holder.task = rewrite_task(rewriter, subject->holder.task);
	if (subject->lock) {
		struct lock *lock = arena_memdup(&rewriter->arena, subject->lock, sizeof(*lock));

		rewriter->ops->lock(rewriter, lock);
		subject->lock = lock;
	}
	if (subject->process && rewriter->ops->process) {
		struct process *process;

		process = arena_memdup(&rewriter->arena, subject->process, sizeof(*process));
		rewriter->ops->process(rewriter, process);
		subject->process = process;
	}
}

static const struct window *rewrite_window(struct rewriter *rewriter, const struct window *old)
{
	struct row *rows = arena_memdup(&rewriter->arena, old->rows, old->nr_rows * sizeof(*rows));

	for (size_t i = 0; i < old->nr_rows; i++)
		rewrite_subject(rewriter, &rows[i].subject);
	rewriter->window = *old;
	rewriter->window.rows = rows;
	return &rewriter->window;
}

static const struct wait *rewrite_waits(struct rewriter *rewriter, const struct wait *old,
					size_t nr)
{
	struct wait *waits = arena_memdup(&rewriter->arena, old, nr * sizeof(*waits));

	for (size_t i = 0; i < nr; i++)
		rewrite_subject(rewriter, &waits[i].subject);
	return waits;
}

static const struct snapshot *rewrite_snapshot(struct rewriter *rewriter,
					       const struct snapshot *old)
{
	struct caller_total *callers;

	callers = arena_memdup(&rewriter->arena, old->callers, old->nr_callers * sizeof(*callers));
	for (size_t i = 0; i < old->nr_callers; i++)
		callers[i].stack = rewrite_stack(rewriter, callers[i].stack);
	rewriter->snapshot = *old;
	rewriter->snapshot.callers = callers;
	rewriter->snapshot.waits = rewrite_waits(rewriter, old->waits, old->nr_waits);
	rewriter->snapshot.stalls = rewrite_waits(rewriter, old->stalls, old->nr_stalls);
	return &rewriter->snapshot;
}

static int rewriter_next(struct source *source, struct batch *batch)
{
	struct rewriter *rewriter = container_of(source, struct rewriter, source);
	struct origin origin;
	int status;

	if (source->error[0])
		return -1;
	status = rewriter->inner->next(rewriter->inner, batch);
	if (status < 0)
		memcpy(source->error, rewriter->inner->error, sizeof(source->error));
	if (status <= 0)
		return status;

	arena_reset(&rewriter->arena);
	rewriter->origin = origin_intern(batch->origin);
	origin = *rewriter->origin;
	if (rewriter->ops->origin(rewriter, &origin))
		return -1;
	batch->origin = origin_intern(&origin);
	if (batch->window)
		batch->window = rewrite_window(rewriter, batch->window);
	else
		batch->snapshot = rewrite_snapshot(rewriter, batch->snapshot);
	return 1;
}

static void rewriter_close(struct source *source)
{
	struct rewriter *rewriter = container_of(source, struct rewriter, source);

	rewriter->inner->close(rewriter->inner);
	arena_free(&rewriter->arena);
	map_free(&rewriter->frames);
	map_free(&rewriter->stacks);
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
