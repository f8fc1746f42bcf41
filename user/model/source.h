/* SPDX-License-Identifier: GPL-2.0 */
/* Sources that read from another. */
#ifndef LOCKMOD_SOURCE_H
#define LOCKMOD_SOURCE_H

#include "model/batch.h"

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

#endif
