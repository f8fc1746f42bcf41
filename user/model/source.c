// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "model/source.h"

int source_pull(struct source *source, struct source *inner, struct batch *batch)
{
	int status = inner->next(inner, batch);

	if (status < 0 && status != SOURCE_AGAIN)
		memcpy(source->error, inner->error, sizeof(source->error));
	return status;
}

static int stage_next(struct source *source, struct batch *batch)
{
	struct stage *stage = container_of(source, struct stage, source);
	int status = *source->error ? -1 : source_pull(source, stage->inner, batch);

	batch_store_reset(&stage->store);
	stage->copied = false;
	if (status > 0)
		stage->change(stage, batch);
	return *source->error ? -1 : status;
}

static void stage_close(struct source *source)
{
	struct stage *stage = container_of(source, struct stage, source);

	stage->inner->close(stage->inner);
	batch_store_free(&stage->store);
	stage->free(stage);
	free(stage);
}

void *stage_new(size_t size, struct source *inner,
		void (*change)(struct stage *stage, struct batch *batch),
		void (*free)(struct stage *stage))
{
	struct stage *stage = xcalloc(1, size);

	*stage = (struct stage){ { stage_next, stage_close }, inner, change, free };
	return stage;
}

struct subject *stage_edit(struct stage *stage, struct batch *batch, size_t index)
{
	if (!stage->copied)
		batch_copy(&stage->store, batch);
	stage->copied = true;
	return (struct subject *)batch_subject(batch, index);
}
