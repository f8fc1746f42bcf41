/* SPDX-License-Identifier: GPL-2.0 */
/* A source that delivers changed copies of another's batches. */
#ifndef LOCKMOD_REWRITE_H
#define LOCKMOD_REWRITE_H

#include "model/source.h"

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
