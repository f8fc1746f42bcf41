/* SPDX-License-Identifier: GPL-2.0 */
/* For a source that reads from another. */
#ifndef LOCKMOD_SOURCE_H
#define LOCKMOD_SOURCE_H

#include <string.h>

#include "model/model.h"

/* As inner->next(), and makes an error that of @source. */
static inline int source_pull(struct source *source, struct source *inner, struct batch *batch)
{
	int status = inner->next(inner, batch);

	if (status < 0)
		memcpy(source->error, inner->error, sizeof(source->error));
	return status;
}

#endif
