/* SPDX-License-Identifier: GPL-2.0 */
/* Where the fields of the two tracepoints are, from a recording's tracing data. */
#ifndef LOCKMOD_PERF_TRACING_H
#define LOCKMOD_PERF_TRACING_H

#include "util/cursor.h"

enum tracepoint {
	CONTENTION_BEGIN,
	CONTENTION_END,
	NR_TRACEPOINTS
};

/* The flags of a begin. */
#define LCB_F_SPIN	(1U << 0)
#define LCB_F_READ	(1U << 1)
#define LCB_F_WRITE	(1U << 2)
#define LCB_F_RT	(1U << 3)
#define LCB_F_PERCPU	(1U << 4)
#define LCB_F_MUTEX	(1U << 5)

struct raw_field {
	uint32_t offset, size;
};

/* All zeroes if the tracepoint was not recorded. */
struct layout {
	uint64_t id;
	struct raw_field context, pid, lock;
	struct raw_field value;		/* flags, or ret */
};

extern const char *const tracepoint_names[NR_TRACEPOINTS];

/* Returns what is wrong with @data, or NULL. */
const char *tracing_read(struct cursor data, struct layout layouts[NR_TRACEPOINTS]);

/* Sets raw->overrun if the field is not there. */
uint64_t raw_field_value(struct cursor *raw, struct raw_field field);

#endif
