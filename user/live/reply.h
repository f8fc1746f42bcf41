/* SPDX-License-Identifier: GPL-2.0 */
/* Turns the bytes of the module's reply into the model. It does no I/O. */
#ifndef LOCKMOD_REPLY_H
#define LOCKMOD_REPLY_H

#include <linux/netlink.h>

#include "live/kubelet.h"
#include "model/intern.h"
#include "model/model.h"

enum reply_event {
	REPLY_MORE,	/* the bytes are used up */
	REPLY_STATUS,	/* status is set, though not yet its totals and anchors */
	REPLY_WINDOW,	/* window is set, until the next call */
	REPLY_DONE,	/* all the lists are set */
	REPLY_ERROR,	/* error and error_text are set */
};

struct status {
	uint64_t instance, start, start_wall, end, now, wall, last, serial, sleep_serial;
	uint64_t left_out, untimed;
	uint32_t reader;
	bool late;
	struct origin settings;		/* only what the module's status says of itself */
	uint64_t counters[LOCKMOD_NR_COUNTERS];
	struct stats totals[LOCKMOD_NR_TYPES];
	const struct symbol **anchors;
	size_t nr_anchors;
};

/* Begins as all zeroes. */
struct reply {
	/* Set by the user. */
	const char *(*module_build_id)(const char *module);
	struct kubelet *kubelet;	/* or NULL */
	bool has_command;		/* the reader's descendants are in_command */

	struct status status;
	struct window window;
	struct wait *waits;		/* the open ones */
	struct wait *ended;		/* as they came: unsorted, maybe repeated */
	struct wait *running;
	struct suspect *suspects;
	struct caller_total *callers;
	struct workload_total *workloads;
	size_t nr_waits, nr_ended, nr_running, nr_suspects, nr_callers, nr_workloads;
	int error;			/* an errno value */
	char error_text[256];		/* may be empty */

	/* Private. */
	bool has_status, in_window;
	struct row *rows;
	struct map symbols, build_ids;
	struct map refs;		/* its arena holds the window's parts */
	struct arena arena;		/* the parts of the lists */
	struct pins pins;
};

/* Forgets the last reply. */
void reply_begin(struct reply *reply);

/* Consumes whole netlink messages from the aligned *@data until something happens. */
enum reply_event reply_parse(struct reply *reply, const void **data, size_t *size);

/* Records an error, and returns REPLY_ERROR. */
enum reply_event reply_fail(struct reply *reply, int error, const char *text);

void reply_free(struct reply *reply);

/* Checked access to netlink attributes. One that is absent or malformed reads as 0 or NULL. */

/* The nests have fewer. */
#define NR_ATTRS __LOCKMOD_ATTR_MAX

struct attrs {
	struct nlattr *by_type[NR_ATTRS];
	bool *malformed;		/* set when one is */
};

void attrs_parse(struct attrs *attrs, const void *data, size_t size, bool *malformed);

/* Returns false if the nest is absent. */
bool attrs_nested(struct attrs *inner, const struct attrs *outer, int type);

static inline bool attr_present(const struct attrs *attrs, int type)
{
	return attrs->by_type[type];
}

/* Copies a value of exactly @size bytes, if it is there, and returns @value. */
void *attr_scalar(const struct attrs *attrs, int type, void *value, size_t size);
#define attr_u8(attrs, type) (*(uint8_t *)attr_scalar(attrs, type, &(uint8_t){ 0 }, 1))
#define attr_u32(attrs, type) (*(uint32_t *)attr_scalar(attrs, type, &(uint32_t){ 0 }, 4))
#define attr_u64(attrs, type) (*(uint64_t *)attr_scalar(attrs, type, &(uint64_t){ 0 }, 8))
const char *attr_string(const struct attrs *attrs, int type);

/* Copies up to @max elements of @size bytes, and returns how many there are in all. */
size_t attr_array(const struct attrs *attrs, int type, void *array, size_t max, size_t size);

#endif
