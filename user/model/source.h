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
	/* Frees whatever holds the stage. */
	void (*free)(struct stage *stage);
	struct batch_store store;	/* lasts as long as the batch */
	bool copied;
};

struct source *stage_init(struct stage *stage, struct source *inner,
			  void (*change)(struct stage *stage, struct batch *batch),
			  void (*free)(struct stage *stage));

/* As batch_subject(), but writable: the first call for a batch replaces it with a copy. */
struct subject *stage_edit(struct stage *stage, struct batch *batch, size_t index);

/* Gives a lock the name that its waiters' stacks, or other waits for it, show it to have. */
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
	/* The lock's object is a copy too. */
	void (*lock)(struct rewriter *rewriter, struct lock *lock);
	/* Optional. */
	void (*task)(struct rewriter *rewriter, struct task *task);
	void (*process)(struct rewriter *rewriter, struct process *process);
	/* Frees whatever holds the rewriter. */
	void (*free)(struct rewriter *rewriter);
};

struct rewriter {
	struct stage stage;
	const struct rewrite_ops *ops;
	const struct origin *origin;	/* of the present batch, as it came; interned */
	struct intern_cache frames, stacks;
};

/* The result owns @inner. */
struct source *rewriter_init(struct rewriter *rewriter, struct source *inner,
			     const struct rewrite_ops *ops);

#endif
