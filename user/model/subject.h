/* SPDX-License-Identifier: GPL-2.0 */
/* What a row or a wait knows of its subject, and lasting copies of it. */
#ifndef LOCKMOD_SUBJECT_H
#define LOCKMOD_SUBJECT_H

#include "model/model.h"
#include "util/alloc.h"

enum dimension {
	DIM_STACK	= BIT(0),
	DIM_PROCESS	= BIT(1),
	DIM_THREAD	= BIT(2),
	DIM_LOCK	= BIT(3),
	DIM_CPU		= BIT(4),
	DIM_HOLDER	= BIT(5),
	DIM_ALL		= BIT(6) - 1,
};

unsigned int row_dimensions(enum lockmod_row_kind kind);
bool row_is_blame(enum lockmod_row_kind kind);
bool type_has_holder(enum lockmod_type type);

/* The same pointer for every origin from one boot of one machine. */
const char *origin_boot(const struct origin *origin);

/* These two apply to a struct wait and to a struct window. */
#define span_length(span) sub_sat((span)->end, (span)->start)
#define span_start_wall(span) sub_sat((span)->wall, span_length(span))

/* Both copy into @arena all that belongs to the batch. */
void subject_copy(struct arena *arena, struct subject *to, const struct subject *from);
void wait_copy(struct arena *arena, struct wait *to, const struct wait *from);

#endif
