/* SPDX-License-Identifier: GPL-2.0 */
/* Sources that read from another. */
#ifndef LOCKMOD_SOURCE_H
#define LOCKMOD_SOURCE_H

#include "model/subject.h"

/* As inner->next(), and makes an error that of @source. */
int source_pull(struct source *source, struct source *inner, struct batch *batch);

/* A source that passes on each batch of @inner, which it owns, after it may have changed it. */
struct stage {
	struct source source;
	struct source *inner;
	/* To fail, it sets source.error. */
	void (*change)(struct stage *stage, struct batch *batch);
	/* Frees what it has made. The stage itself is freed after that. */
	void (*free)(struct stage *stage);
	struct batch_store store;	/* lasts as long as the batch */
	bool copied;
};

/* Returns @size zeroed bytes that begin with the stage, and so with its source. */
void *stage_new(size_t size, struct source *inner,
		void (*change)(struct stage *stage, struct batch *batch),
		void (*free)(struct stage *stage));

/* As batch_subject(), but writable: the first call for a batch replaces it with a copy. */
struct subject *stage_edit(struct stage *stage, struct batch *batch, size_t index);

/* Gives a lock or a disk the name that its waiters' stacks, or other rows, show it to have. */
struct source *lock_names_source(struct source *inner);

/*
 * Sets holder.section wherever it is known. With @skip_windows it looks only at snapshots,
 * which is much faster.
 */
struct source *sections_source(struct source *inner, bool skip_windows);

/* A source that delivers changed copies of another's batches. */
struct rewriter;

/* Each one changes a copy in place. */
struct rewrite_ops {
	/* First, for every batch. To fail, it sets stage.source.error and returns -1. */
	int (*origin)(struct rewriter *rewriter, struct origin *origin);
	/* For each distinct frame of an origin; the result is cached. */
	void (*frame)(struct rewriter *rewriter, struct symbol *frame);
	/* After its stacks. Its tasks, its processes, its lock and the lock's object are copies. */
	void (*subject)(struct rewriter *rewriter, struct subject *subject);
	/* Optional: last, for all of a snapshot that is in no subject. */
	void (*snapshot)(struct rewriter *rewriter, struct snapshot *snapshot);
	void (*free)(struct rewriter *rewriter);
};

struct rewriter {
	struct stage stage;
	const struct rewrite_ops *ops;
	const struct origin *origin;	/* of the present batch, as it came; interned */
	struct intern_cache frames, stacks;
};

/* As stage_new(), for a struct that begins with a rewriter. */
void *rewriter_new(size_t size, struct source *inner, const struct rewrite_ops *ops);

#endif
