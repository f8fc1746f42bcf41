/* SPDX-License-Identifier: GPL-2.0 */
/* Checked access to netlink attributes. One that is absent or malformed reads as 0 or NULL. */
#ifndef LOCKMOD_ATTRS_H
#define LOCKMOD_ATTRS_H

#include <linux/netlink.h>

#include "model/model.h"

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
